"""Follows the paths through a function's code, to find what it has done by the time it asks for approval.

Each function is walked once, and a call of it uses what that walk found, so the work stays linear.
"""

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import TypeGuard

from functions_app.airscript.modules.references import References
from functions_app.airscript.program import Program, argument, positional
from functions_app.airscript.scopes import Comprehension, Definition, Function, Symbol

_READING_METHODS = ("GET", "HEAD")
# Of a list that is gathered.
_MOST_READS = 100


@dataclass(frozen=True)
class Done:
    """What the paths to one place have done. Each call is one in the function that is being walked."""

    # A call that sends a mail or a changing request on some path, and whether every path has such a one.
    effect: ast.Call | None = None
    always_acts: bool = False
    # The same for asking.
    question: ast.Call | None = None
    always_asks: bool = False
    # A store operation, on some path, that would go another way when it is repeated.
    count: ast.Call | None = None

    def then(self, later: "Done") -> "Done":
        return Done(
            effect=later.effect if later.always_acts else self.effect or later.effect,
            always_acts=self.always_acts or later.always_acts,
            question=self.question or later.question,
            always_asks=self.always_asks or later.always_asks,
            count=self.count or later.count,
        )

    def or_else(self, other: "Done") -> "Done":
        return replace(
            self.then(other),
            always_acts=self.always_acts and other.always_acts,
            always_asks=self.always_asks and other.always_asks,
        )

    @property
    def perhaps(self) -> "Done":
        return self.or_else(NOTHING)

    def by(self, call: ast.Call) -> "Done":
        """Gives it as the caller of a helper sees it: all done by that call."""
        return replace(
            self, effect=self.effect and call, question=self.question and call, count=self.count and call
        )


NOTHING = Done()
# None stands for a place that no path reaches.
Reached = Done | None


@dataclass
class Asking:
    """A call of `air.require_approval`, or of a helper that may reach one."""

    call: ast.Call
    before: Done
    # Whether the call cannot return without asking.
    is_sure: bool


@dataclass
class _Exits:
    """What had been done at each `break` and `continue` of one loop."""

    breaks: list[Done] = field(default_factory=list)
    continues: list[Done] = field(default_factory=list)


def askings_in(program: Program) -> Iterator[Asking]:
    """Gives every place in the file that asks for approval, with what its own function has done by then."""
    walks = _Walks(program)
    for node in program.nodes:
        if isinstance(node, Definition):
            yield from walks.of(node).askings


class _Walks:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._known: dict[Definition, _Walk] = {}
        self._references = References(program)

    def is_gather(self, call: ast.Call) -> bool:
        if self.program.member(call.func) == "gather":
            return True
        return self._references.name_of(call.func) == "asyncio.gather"

    def of(self, function: Definition) -> "_Walk":
        if function not in self._known:
            # Known before it is walked, so that a function which calls itself counts as doing nothing there.
            self._known[function] = _Walk(self, function)
            self._known[function].run()
        return self._known[function]


class _Walk:
    """One function's paths."""

    def __init__(self, walks: _Walks, function: Definition) -> None:
        self._walks = walks
        self._program = walks.program
        self._function = function
        self._returns: list[Done] = []
        self._loops: list[_Exits] = []
        # What each awaited call does, in the order of the code.
        self._steps: list[Done] = []
        self.askings: list[Asking] = []
        # What it has done when it returns.
        self.result: Reached = NOTHING
        # Its parameter that is a request's method, as in `api(air, "POST", path)`.
        self.method_parameter: str | None = None

    def run(self) -> None:
        at_end = self._in_turn(self._function.body, NOTHING)
        self.result = _either([at_end, *self._returns])

    def _in_turn(self, nodes: Iterable[ast.AST], done: Reached) -> Reached:
        for node in nodes:
            if done is None:
                break
            done = self._after(node, done)
        return done

    def _after(self, node: ast.AST, done: Done) -> Reached:
        if isinstance(node, Function | ast.ClassDef):
            return done
        if isinstance(node, Comprehension):
            return self._after_comprehension(node, done)
        match node:
            case ast.If():
                return self._after_choice(node.test, [node.body, node.orelse], done)
            case ast.IfExp():
                return self._after_choice(node.test, [[node.body], [node.orelse]], done)
            case ast.BoolOp():
                return self._after_choice(node.values[0], [node.values[1:], []], done)
            case ast.Match():
                return self._after_choice(node.subject, [*([case] for case in node.cases), []], done)
            case ast.For() | ast.AsyncFor():
                return self._after_loop(None, node.body, node.orelse, self._after(node.iter, done))
            case ast.While():
                return self._after_loop(node.test, node.body, node.orelse, done)
            case ast.Try():
                return self._after_try(node, done)
        after_parts = self._in_turn(ast.iter_child_nodes(node), done)
        if after_parts is None:
            return None
        return self._after_itself(node, after_parts)

    def _after_itself(self, node: ast.AST, done: Done) -> Reached:
        match node:
            case ast.Await():
                return self._after_await(node.value, done)
            case ast.Call() if not self._never_returns(node):
                return done
            case ast.Return():
                self._returns.append(done)
            case ast.Break() if self._loops:
                self._loops[-1].breaks.append(done)
            case ast.Continue() if self._loops:
                self._loops[-1].continues.append(done)
        if isinstance(node, ast.Call | ast.Return | ast.Raise | ast.Break | ast.Continue):
            return None
        return done

    def _after_choice(self, test: ast.AST, branches: Sequence[Sequence[ast.AST]], done: Done) -> Reached:
        tested = self._after(test, done)
        return _either([self._in_turn(branch, tested) for branch in branches])

    def _after_comprehension(self, node: Comprehension, done: Done) -> Reached:
        first, *others = node.generators
        results = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
        return self._after_loop(None, [*first.ifs, *others, *results], [], self._after(first.iter, done))

    def _after_loop(
        self, test: ast.expr | None, body: Sequence[ast.AST], orelse: Sequence[ast.AST], done: Reached
    ) -> Reached:
        """Walks the first round, and then adds to all in it what an earlier round may have done."""
        first_asking, first_return = len(self.askings), len(self._returns)
        tested = self._in_turn([test] if test else [], done)
        self._loops.append(_Exits())
        at_end = self._in_turn(body, tested)
        exits = self._loops.pop()
        earlier = (_either([at_end, *exits.continues]) or NOTHING).perhaps
        for asking in self.askings[first_asking:]:
            asking.before = asking.before.then(earlier)
        self._returns[first_return:] = [each.then(earlier) for each in self._returns[first_return:]]
        ends: list[Reached] = [each.then(earlier) for each in exits.breaks]
        if tested is not None and not _is_true(test):
            ends.append(self._in_turn(orelse, tested.then(earlier)))
        return _either(ends)

    def _after_try(self, node: ast.Try, done: Done) -> Reached:
        first_step = len(self._steps)
        tried = self._in_turn(node.body, done)
        raised = _in_order([done, *(step.perhaps for step in self._steps[first_step:])])
        handled = [self._in_turn(handler.body, raised) for handler in node.handlers]
        going_on = _either([self._in_turn(node.orelse, tried), *handled])
        return self._in_turn(node.finalbody, going_on)

    def _after_await(self, awaited: ast.expr, done: Done) -> Reached:
        """An async call does nothing until it is awaited, so that is where it counts."""
        origins = self._program.origins(awaited)
        return _either([self._after_start(origin, done) for origin in origins] or [done])

    def _after_start(self, call: ast.AST, done: Done) -> Reached:
        if not self._is_own_call(call):
            return done
        if self._walks.is_gather(call):
            return self._after_gather(call, done)
        step = self._step(call)
        self._note_asking(call, step, done)
        if step is None:
            return None
        self._steps.append(step)
        return done.then(step)

    def _after_gather(self, gather: ast.Call, done: Done) -> Done:
        """Gathered calls run side by side, so any may have acted before another asks."""
        tasks = list(self._gathered(gather))
        steps = [step for _call, step in tasks]
        # Two are enough to find one that is not the asker itself. One that asks too may be held up by that.
        acts = [step.perhaps if step.question else step for step in steps if step.effect or step.count]
        acts = sorted(acts, key=lambda step: not step.always_acts)[:2]
        for call, step in tasks:
            is_repeated = isinstance(self._program.parent[call], Comprehension)
            beside = [act for act in acts if is_repeated or call not in (act.effect, act.count)]
            self._note_asking(call, step, _in_order([done, *beside]))
        self._steps += steps
        return _in_order([done, *steps])

    def _gathered(self, gather: ast.Call) -> Iterator[tuple[ast.Call, Done]]:
        for given in gather.args:
            value = given.value if isinstance(given, ast.Starred) else given
            choices = [*self._program.origins(value), *self._appended_to(value)]
            for choice in choices:
                is_sure = len(choices) == 1 and not isinstance(choice, Comprehension)
                for call in filter(self._is_own_call, _items(choice)):
                    step = self._step(call) or NOTHING
                    yield call, step if is_sure else step.perhaps

    def _appended_to(self, calls: ast.expr) -> Iterator[ast.expr]:
        if not isinstance(calls, ast.Name):
            return
        variable = self._program.variable(calls) or Symbol()
        for read in variable.reads[:_MOST_READS]:
            method = self._program.parent[read]
            call = self._program.call_of(method)
            if call and getattr(method, "attr", None) == "append":
                yield from call.args

    def _is_own_call(self, node: ast.AST) -> TypeGuard[ast.Call]:
        """Says whether the node is a call in this file, or in this library. A value may come from another."""
        if not isinstance(node, ast.Call):
            return False
        return self._program.is_own(node) == self._program.is_own(self._function)

    def _note_asking(self, call: ast.Call, step: Reached, before: Done) -> None:
        helper = self._helper(call)
        if (step and step.question) or (helper and helper.askings):
            self.askings.append(Asking(call, before, is_sure=bool(step and step.always_asks)))

    def _step(self, call: ast.Call) -> Reached:
        """Gives what awaiting one call does."""
        match self._program.member(call.func):
            case "require_approval":
                return Done(question=call, always_asks=True)
            case "http_post" | "send_email":
                return Done(effect=call, always_acts=True)
            case "http_request":
                return self._request(call, argument(call, 0, "method"))
            case "store.increment":
                return Done(count=call)
            case "store.set" if _is_true(argument(call, None, "if_absent")):
                return Done(count=call)
        helper = self._helper(call)
        if helper is None:
            return NOTHING
        if helper.result is None:
            return None
        return helper.result.by(call).then(self._request(call, helper.method_given(call)).perhaps)

    def _request(self, call: ast.Call, method: ast.expr | None) -> Done:
        if method is None:
            return NOTHING
        methods = self._program.texts(method) or []
        changing = [each for each in methods if each.upper() not in _READING_METHODS]
        if changing and changing == methods:
            return Done(effect=call, always_acts=True)
        if isinstance(method, ast.Name) and method.id in self._parameters:
            # Its callers differ, so each of them is judged by what it passes.
            self.method_parameter = method.id
        elif changing:
            return Done(effect=call)
        return NOTHING

    def method_given(self, call: ast.Call) -> ast.expr | None:
        """Gives what a call of this function passes as a request's method, if it passes one."""
        if self.method_parameter is None:
            return None
        return argument(call, self._parameters.index(self.method_parameter), self.method_parameter)

    @property
    def _parameters(self) -> list[str]:
        parameters = positional(self._function) + self._function.args.kwonlyargs
        return [parameter.arg for parameter in parameters if parameter.arg != "self"]

    def _helper(self, call: ast.Call) -> "_Walk | None":
        function = self._program.callee(call)
        # Methods are matched by name alone, and a decorator may do anything.
        if self._program.member(call.func) or not isinstance(function, Definition) or function.decorator_list:
            return None
        return self._walks.of(function)

    def _never_returns(self, call: ast.Call) -> bool:
        """Says whether the call is `air.fail`, or of a plain function that always fails or raises."""
        if self._program.member(call.func) == "fail":
            return True
        helper = self._helper(call)
        is_plain = isinstance(self._program.callee(call), ast.FunctionDef)
        return is_plain and helper is not None and helper.result is None


def _either(paths: Sequence[Reached]) -> Reached:
    reaching = [done for done in paths if done is not None]
    if not reaching:
        return None
    return reduce(Done.or_else, reaching)


def _in_order(steps: Sequence[Done]) -> Done:
    return reduce(Done.then, steps)


def _is_true(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and bool(node.value)


def _items(node: ast.AST) -> Sequence[ast.AST]:
    """Gives what a list is made of. Anything else stands for itself."""
    if isinstance(node, ast.List | ast.Tuple):
        return node.elts
    if isinstance(node, ast.ListComp | ast.GeneratorExp):
        return [node.elt]
    return [node]
