import os
import subprocess
import sys

ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_output_is_utf8_in_any_locale(tmp_path):
    (tmp_path / "greet.py").write_bytes('async def run(air):\n    air.reply_to_llm("Grüß dich")\n'.encode())
    (tmp_path / "greet.function").write_text('{"name": "greet", "description": "Greets."}')
    result = subprocess.run(
        [sys.executable, "-m", "console", "run", str(tmp_path / "greet.py")],
        env={**os.environ, **ASCII_LOCALE},
        capture_output=True,
    )
    assert (result.returncode, result.stdout.decode()) == (0, "Grüß dich\n"), result.stderr
