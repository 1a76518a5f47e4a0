# ruff: noqa: RUF001
"""Words that make a question, but do not say what it is about.

Counting cannot tell them: in a dozen documents, "there" is as rare as "warranty". They are indexed like any
word, so these lists can change without a migration.
"""

# By the name of the language's stemmer, where it has one. A word after the bar means something in another
# language, as "car" and "die" do, so it is no sign that a question is in this one.
IN_LATIN_SCRIPT = {
    "english": """
        a about also am an and any anybody anyone anything are aren as at be because been being both but by
        can cannot could couldn did didn do does doesn doing don each either else for from had has hasn have
        haven having he hello her here hers hey him his how i if in into is isn it its just me might must my
        myself of on onto or our ours please really shall she should shouldn so some somebody someone
        something such than thank thanks that the their them then there these they this those to too us very
        was wasn we were what whats when where whether which while who whom whose why will with would wouldn
        yes you your yours yourself | hi
    """,
    "german": """
        aber auch auf aus bei beim bieten bitte brauche dafür darf dass das dem denn der des diese diesem
        diesen dieser dieses du durch ein eine einem einen einer eines es etwas euch euer für gibt habe haben
        habt ich ihnen ihr ihre ihren ist kann kannst können könnte mein meine meinem meinen meiner mich mir
        möchte möglich muss müssen noch oder sich sie sind soll sollte über und uns unser unsere viel viele
        vom von wann warum welche welchem welchen welcher welches wenn wer werden wie wieso wir wird wo wurde
        wurden zu zum zur | als am an bin da den die er hat im in man mit sein so um war was will
    """,
    "french": """
        à au aux avec avez avoir avons besoin bonjour ce cela ces cet cette combien dans de des du elle elles
        en est et êtes être existe faire faut il ils je la le les leur merci mes moi nos notre nous où ou peut
        peux plaît pourquoi pouvez proposez puis qu quand que quel quelle quelles quels qui quoi sa se ses
        sont suis sur un une vos votre voudrais vous ça | a ai c car comment d j l m ma mais me mon n ne on
        par possible pour s si son t ton y
    """,
    "spanish": """
        al algo algún alguna como cómo cual cuál cuáles cuando cuándo cuánta cuántas cuánto cuántos de del
        donde dónde el él ella en es esa ese eso esta está están este esto existe fue fueron gracias hacer
        hola la las le les lo los mis muy necesito nos ofrecen para pero por posible puede pueden puedo que
        qué quien quién quiero se ser su sus tengo tiene tienen tienes tu un una unas unos usted ustedes yo
        | a con era favor ha han hay me mi o si son y
    """,
    "portuguese": """
        algum alguma ao aos à com como da das de é ela ele em essa esse esta está este eu existe foi gostaria
        há isso meu minha na nas nós obrigado olá onde os ou para pelo pela pode podem por posso possível
        preciso quais qual quando quanto quantos que quem quero são se ser seu sua tem têm tenho um uma você
        vocês | a as do dos e favor me no nos o
    """,
    "italian": """
        al alla anche avete avere che chi ci cosa da dal degli dei del della delle devo di è esiste essere gli
        grazie hanno il io la le lo mia mio nel nella perché posso possibile potete può qual quale quali
        quando quanti quanto questa questo sono sul sulla un una uno voi vorrei vostra vostro
        | a ai c come con dove e ha ho i in l ma mi o per se si su
    """,
    "dutch": """
        aan alstublieft bij dat de deze dit een en er graag heb hebben hebt heeft het hoe hoeveel ik je jij
        jullie kunnen kunt mijn moet mogelijk naar ook uw voor waar waarom wanneer wat welk welke wie wij
        worden wordt zijn | als die door in is kan mag me met of om op te u van was we wil
    """,
    "swedish": """
        är att av det ett finns från för går har hur jag kan måste mitt när och om på ska som vad varför vem
        vi vilka vilken vilket | de den du en er i man med mig min ni till var
    """,
    "danish": """
        af av å dere det eller en er finnes findes fra har hva hvad hvem hvilke hvilken hvis hvor hvordan
        hvorfor hvornår jeg kan når og om på skal som til vi | at de den der du et for i man med min mit
    """,
    "polish": """
        ale być chcę co czy dla dlaczego gdzie ile jak jaka jaki jakie jest jestem kiedy kto która które który
        macie mogę moja moje mój można na od oraz państwo po proszę się są że | a do i ja ma mam mi o to w z
    """,
    "turkish": """
        acaba benim bir bu da de hangi hangisi için ile kaç kadar kim kimdir lütfen mı mu mü mıdır midir
        misiniz mısınız musunuz müsünüz nasıl ne neden nedir nelerdir nerede sizin şu ve veya
        | ben mi o var
    """,
    "indonesian": """
        adakah adalah anda apa apakah atau bagaimana berapa bisa bisakah boleh dapat dari dengan di ini itu
        kami kapan ke mengapa saya siapa tolong untuk yang | ada dan mana
    """,
    "vietnamese": """
        à ạ bạn bao bị các cho có của đã đâu để được gì khi không là một nào này nhiêu như những ở sao thế thể
        thì tôi trong và vậy về với | ai
    """,
}
# Each of these scripts has one list, for all of its languages.
IN_OTHER_SCRIPTS = """
    а без бы был была были было в вам вас ваш ваша ваши во вы где да для до его если есть же за зачем и из или
    их к как какая какие каким какое какой каков какова когда кто ли мне могу мое можете можно мой моя мы на
    нам нас но нужно о об он она они от по пожалуйста почему при с сколько со то у хочу чем что это этот я
    ви від де є з і коли мені можна скільки чи що як яка який які
    αν από για γιατί είναι ένα ένας έχει έχετε η θα και με μια μου μπορώ να ο οι ποια ποιο ποιος πόσο πότε που
    πώς σας σε στα στη στην στο στον τα τη την της τι το τον του των υπάρχει υπάρχουν
    أن أنا أو أي أين أريد إلى التي الذي على عن عند عندكم في كان كانت كم كيف لدي لديكم لماذا ما ماذا متى مع من
    هذا هذه هل هناك هو هي و يمكن يمكنني يوجد توجد
    آیا از است این با برای به چگونه چه چیست دارد دارید در را شما کجا که می وجود کیا ہے ہیں کا کی کے کو میں سے
    או איזה איך איפה אם אני אפשר את אתם האם הוא היא זה זו יש כמה לי לכם למה מה מי מתי ניתן על עם של שלי שלכם
    आप आपका आपकी आपके इस उस एक और कब कहाँ कहां का कि कितना कितनी कितने किस किसने की कृपया के कैसे को कोई कौन
    क्या क्यों गया था थी थे ने पर पास मुझे में मेरा मेरी मैं यह या लिए वह सकता सकती सकते से हूँ हूं है हैं हो
    আছে আপনার আপনাদের আমার আমি এবং কত কখন কি কী কীভাবে কেন কোথায় কোন কোনো
    இருக்கிறதா உள்ளதா உங்கள் எங்கே எப்படி எப்போது என்ன ஏன் ஒரு நான்
    가능한가요 가능합니까 그 나요 내 누가 되나요 됩니까 몇 무슨 무엇 뭐 뭔가요 수 싶어요 싶습니다 알려주세요
    어디 어떤 어떻게 언제 얼마 얼마나 없나요 왜 이 있나요 있는 있습니까 있어요 있을까요 저 제 좀 주세요 하나요
    할 합니까 해야 혹시
"""
# These are looked for inside an unspaced run.
UNSPACED = """
    有没有 有沒有 是不是 能不能 可不可以 为什么 為什麼 什么时候
    什麼時候 什么 什麼 怎么样 怎麼樣 怎么 怎麼 如何
    哪里 哪裡 哪些 哪个 哪個 多少 是否 可以 请问 請問 你们 你們 我们 我們 这个 這個 一个 一個 提供
    的 了 吗 嗎 呢 吧 是 有 在 我 你 您 哪 谁 誰
    ありますか ありません あります ございますか できますか できます でしょうか ですか です ますか ません ます
    ください 教えて について したい します どのくらい どのように
    どうやって どうすれば いくら いつ どこ なぜ 何 私
    มี ไหม มั้ย หรือไม่ หรือเปล่า หรือ อะไร อย่างไร ยังไง ที่ไหน เมื่อไหร่ เมื่อไร เมื่อใด เท่าไหร่ เท่าไร ทำไม ใคร
    ครับ ค่ะ คะ ได้ เป็น คือ ของ และ ที่ การ ฉัน คุณ สามารถ
    ມີ ບໍ່ ບໍ ຫຍັງ ແນວໃດ ຢູ່ໃສ ເທົ່າໃດ ໄດ້ ແມ່ນ ຂອງ ແລະ ການ ຂ້ອຍ ເຈົ້າ
    តើ មាន ទេ អ្វី ដែរ ឬ ប៉ុន្មាន នៅឯណា ខ្ញុំ អ្នក និង របស់ ការ
    ရှိ ပါသလား သလား လား သလဲ ဘယ်လို ဘယ်မှာ ဘယ်လောက် ပါသည် သည် ကို များ
    ཡོདདམ ཡོད འདུག རེད གའདྲ གརེ འི འོ ཀྱི གྱི གི
"""
# English words that say little beside a subject, as in "Do you offer a warranty?", but can be one.
LIGHT = """
    able after all allowed already always available before best between come comes currently during even ever
    exist exists explain find get gets getting give go going got happen happens help kind know let like
    looking made make many may mean means more most much need needed needs no not now off offer offered
    offering offers ok okay one only other out over own possible provide provided provides say see still take
    takes tell thing things through under until up use used using want wanted way ways without wondering
"""
