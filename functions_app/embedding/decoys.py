# ruff: noqa: RUF001
"""Sentences that nobody searches for, the same three in English and then in many other languages.

How near a query is to them shows what "unrelated" means on a model's scale. If it is much nearer to those of
one language, the model does not know that language.
"""

DECOYS = (
    (
        "The moss on the old wall is not as green as it was.",
        "Why did the poet write about a heron?",
        "My uncle can whistle when he is peeling turnips.",
    ),
    (
        "Das Moos auf der alten Mauer ist nicht mehr so grün wie früher.",
        "Warum hat der Dichter über einen Reiher geschrieben?",
        "Mein Onkel kann pfeifen, wenn er die Rüben schält.",
    ),
    (
        "La mousse sur le vieux mur n'est plus aussi verte qu'avant.",
        "Pourquoi est-ce que le poète a écrit sur un héron ?",
        "Mon oncle peut siffler quand il épluche des navets.",
    ),
    (
        "El musgo de la pared vieja ya no es tan verde como antes.",
        "¿Por qué escribió el poeta sobre una garza?",
        "Mi tío puede silbar cuando está pelando los nabos.",
    ),
    (
        "O musgo do muro velho já não é tão verde como antes.",
        "Por que o poeta escreveu sobre uma garça?",
        "O meu tio pode assobiar quando está descascando os nabos.",
    ),
    (
        "Il muschio sul vecchio muro non è più verde come prima.",
        "Perché il poeta ha scritto di un airone?",
        "Mio zio può fischiare quando sbuccia le rape.",
    ),
    (
        "Het mos op de oude muur is niet meer zo groen als vroeger.",
        "Waarom heeft de dichter over een reiger geschreven?",
        "Mijn oom kan fluiten als hij de rapen schilt.",
    ),
    (
        "Mossan på den gamla muren är inte lika grön som förr.",
        "Varför har poeten skrivit om en häger?",
        "Min farbror kan vissla när han skalar rovor.",
    ),
    (
        "Mech na starym murze nie jest już tak zielony jak dawniej.",
        "Dlaczego poeta napisał o czapli?",
        "Mój wujek potrafi gwizdać, kiedy obiera rzepę.",
    ),
    (
        "Eski duvardaki yosun artık eskisi kadar yeşil değil.",
        "Şair neden bir balıkçıl hakkında yazdı?",
        "Amcam şalgam soyarken ıslık çalabilir.",
    ),
    (
        "Lumut di tembok tua itu tidak sehijau dulu.",
        "Mengapa penyair itu menulis tentang seekor bangau?",
        "Paman saya bisa bersiul ketika sedang mengupas lobak.",
    ),
    (
        "Rêu trên bức tường cũ không còn xanh như trước.",
        "Tại sao nhà thơ lại viết về một con diệc?",
        "Chú tôi có thể huýt sáo khi đang gọt củ cải.",
    ),
    (
        "Мох на старой стене уже не такой зелёный, как раньше.",
        "Почему поэт написал о цапле?",
        "Мой дядя умеет свистеть, когда чистит репу.",
    ),
    (
        "Τα βρύα στον παλιό τοίχο δεν είναι πια τόσο πράσινα.",
        "Γιατί έγραψε ο ποιητής για έναν ερωδιό;",
        "Ο θείος μου σφυρίζει όταν καθαρίζει γογγύλια.",
    ),
    (
        "لم يعد الطحلب على الجدار القديم أخضر كما كان.",
        "لماذا كتب الشاعر عن مالك الحزين؟",
        "يستطيع عمي أن يصفر وهو يقشر اللفت.",
    ),
    (
        "הטחב על הקיר הישן כבר לא ירוק כמו פעם.",
        "למה כתב המשורר על אנפה?",
        "דוד שלי יודע לשרוק כשהוא מקלף לפת.",
    ),
    (
        "पुरानी दीवार की काई अब पहले जैसी हरी नहीं है।",
        "कवि ने बगुले के बारे में क्यों लिखा?",
        "मेरे चाचा शलजम छीलते समय सीटी बजा सकते हैं।",
    ),
    (
        "旧墙上的青苔不像以前那么绿了。",
        "诗人为什么要写一只苍鹭？",
        "我叔叔削萝卜的时候会吹口哨。",
    ),
    (
        "古い壁の苔は、もう昔ほど緑ではありません。",
        "詩人はなぜサギについて書いたのですか。",
        "叔父はカブをむきながら口笛を吹くことができます。",
    ),
    (
        "오래된 담의 이끼는 예전만큼 푸르지 않습니다.",
        "시인은 왜 왜가리에 대해 썼나요?",
        "삼촌은 순무를 깎으면서 휘파람을 불 수 있어요.",
    ),
)
