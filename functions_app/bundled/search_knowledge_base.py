def describe(passage):
    source = f" ({passage['url']})" if passage["url"] else ""
    return f"{passage['title']}{source}\n{passage['text']}"


async def run(air):
    passages = await air.search(air.args["query"], limit=5)
    if not passages:
        air.reply_to_llm(
            "The knowledge base has nothing on that. Try other words, or say that you do not know."
        )
        return
    air.reply_to_llm("\n\n".join([describe(passage) for passage in passages]))
