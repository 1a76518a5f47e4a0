"""Checks and first calls run on many threads at once."""

import gc
import time
from concurrent.futures import ThreadPoolExecutor

from functions_app.airscript.checker import check_code
from functions_app.airscript.lowering import lower


def test_parsing_survives_a_thread_switch_during_garbage_collection():
    def let_another_thread_run(phase, info):
        time.sleep(0.0005)

    def work(number):
        code = "async def run(air):\n" + f"    air.reply_to_llm(str([[({number}, 2)]]))\n" * 100
        lower(code)
        return check_code(code, file="a.py", declared=None)

    gc.callbacks.append(let_another_thread_run)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(work, range(12))) == [[]] * 12
    finally:
        gc.callbacks.remove(let_another_thread_run)
