"""Runs a script twice, each time in a process of its own and with the same input.

python run_twice.py CODE INPUT

The frameworks take seconds to import, so the two are forked after the script's imports.
"""

import ast
import io
import multiprocessing
import sys


def refuse_other_hosts(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1"):
        raise PermissionError(f"The script reached for {host}.")


def run(code, typed):
    sys.stdin = io.StringIO(typed)
    exec(code, {"__name__": "__main__"})


def main(code, typed):
    sys.addaudithook(refuse_other_hosts)
    for statement in ast.parse(code).body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            exec(ast.unparse(statement), {})
    for _ in range(2):
        process = multiprocessing.get_context("fork").Process(target=run, args=(code, typed))
        process.start()
        process.join()
        if process.exitcode:
            sys.exit(process.exitcode)


main(*sys.argv[1:])
