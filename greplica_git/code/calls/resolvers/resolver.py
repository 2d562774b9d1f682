"""Evaluation of routes across files, which turns call sites and imports into graph edges."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, ClassVar, NamedTuple

from greplica_git.code.calls.invalidation import key_need, name_need, package_need, stars_need
from greplica_git.code.calls.links import FileInterface, FileLinks, ReferenceSite, RoutedDef
from greplica_git.code.calls.readers.lazy import Lazy
from greplica_git.code.calls.resolvers.project_files import ProjectFiles, nearest
from greplica_git.store.call_db import CodeLink, LinkKind, ResolvedFile

CLASSES = ("class", "type")
FUNCTIONS = ("function", "static", "prototype", "macro")
_MAX_ALTERNATIVES = 8
_MAX_NESTED_VALUES = 100  # Aliases of tuples can double the number with each line.
_NO_DEF = RoutedDef("")


class RouteValue(NamedTuple):
    """One possible result of evaluating a route.

    A `def` is a definition and an `instance` is one of a class, both by file and qualified name.
    Each language decides what a `module`'s fields mean. A `many` (a container), a `giving` (a
    function) and a `tuple` have other values `inside`.
    """

    kind: str
    path: str = ""
    name: str = ""
    inside: tuple[Any, ...] = ()
    size: int = 1  # It and all the values inside it.

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]


Values = tuple[RouteValue, ...]  # Alternatives. Empty means unknown.
OUT: Values = (RouteValue("outside"),)
UNSURE = RouteValue("unsure")  # Beside the other choices, it could be any function of that name.
_Link = tuple[LinkKind, RouteValue | None]  # With no target, it is matched by name.


def wrap_values(kind: str, inside: tuple[Any, ...], name: str = "") -> Values:
    """Return a `many`, `giving` or `tuple` value around `inside`, or nothing if it is too large."""
    choices = inside if kind == "tuple" else (inside,)
    size = 1 + sum(value.size for values in choices for value in values)
    return (RouteValue(kind, "", name, inside, size),) if size <= _MAX_NESTED_VALUES else ()


def _limited(values: Iterable[RouteValue]) -> Values:
    """Return the first few distinct values, plus `UNSURE` if there are more, to match by name."""
    found = tuple(dict.fromkeys(values))
    return found if len(found) <= _MAX_ALTERNATIVES else (*found[:_MAX_ALTERNATIVES], UNSURE)


def nearest_values(path: str, values: Values) -> Values:
    near = nearest(path, (each.path for each in values))
    return tuple(each for each in values if each.path in near)


class RouteResolver:
    """The base route evaluator. It finds no modules itself; each language is a subclass."""

    CONSTRUCTOR: ClassVar = ""  # What a call of a class runs.
    TAKING: ClassVar[frozenset[str]] = frozenset()  # A container's methods that give an element.
    KEEPING: ClassVar[frozenset[str]] = frozenset()  # Those that give such a container again.

    def __init__(self, project: ProjectFiles) -> None:
        self.project = project
        self.needs: set[str] = set()
        self._known: dict[tuple[object, ...], Lazy[Values]] = {}

    # Hooks for each language

    def keys(self, path: str, surface: FileInterface) -> Iterable[tuple[str, str]]:
        """Return (key, name) pairs for the definitions in a file that `keyed` should find."""
        return ()

    def module(self, path: str, spec: str) -> Values:
        return ()

    def files(self, module: RouteValue) -> Iterable[str]:
        return [module.path] if module.path in self.project.files else []

    def in_module(self, module: RouteValue, name: str) -> Values:
        return ()

    def free(self, path: str, name: str) -> Values:
        """Return what a name means when nothing in the file binds it."""
        return ()

    def fixture(self, path: str, name: str) -> Values:
        return ()

    def extensions(self, owner: RouteValue, name: str) -> Values:
        """Return a class's members called `name` that are defined outside its body or file."""
        return ()

    def is_import(self, path: str, site: ReferenceSite, target: RouteValue) -> bool:
        """Return whether a reference counts as an import of the target's file by itself."""
        return False

    def called(self, value: RouteValue) -> Values:
        """Return the values that are invoked when `value` is called."""
        return (value,)

    def constructors(self, owner: RouteValue) -> Values:
        return self.member(owner, self.CONSTRUCTOR) if self.CONSTRUCTOR else ()

    # One file

    def resolve(self, path: str, links: FileLinks | None) -> ResolvedFile:
        # Clear the cache for each file, so that its `needs` are complete.
        self.needs, self._known = set(), {}
        found = ResolvedFile([], set(), self.needs)
        for route in links.imports if links else ():
            found.imports.update(self._imported(path, route))
        linked = set()
        links_of: dict[tuple[str, ...], list[_Link]] = {}
        for site in links.sites if links else ():
            if site.kind == "import":
                self.run(path, site.route)  # For its needs.
                continue
            if (key := (site.kind, site.name, site.route)) not in links_of:
                links_of[key] = list(self._links(path, site))
            for kind, target in links_of[key]:
                if target and self.is_import(path, site, target):
                    found.imports.add(target.path)
                is_own = target and target[1:3] == (path, site.symbol)
                pair = site.symbol, site.test, target
                if kind in ("use", "override") and (is_own or (kind == "use" and pair in linked)):
                    continue
                linked.add(pair)
                name = target.name if target else site.name
                link = CodeLink(path, site.line, site.column, site.symbol, site.test, kind, name)
                found.links.append((link, target.path if target else None))
        found.imports.discard(path)
        return found

    def _imported(self, path: str, route: str) -> Iterable[str]:
        """Return the files of the last module on an import's route."""
        words = route.split(" ")
        members = max(n for n, word in enumerate(words) if word[0] != ".") + 1
        steps = [self.run(path, " ".join(words[:members]))]
        for word in words[members:]:
            steps.append(self.each(self.member, steps[-1], word[1:].replace("\0", " ")))
        for values in reversed(steps):
            if modules := [value for value in values if value.kind == "module"]:
                return [file for module in modules for file in self.files(module)]
        return [value.path for value in steps[0] if value.kind == "def"]

    def _links(self, path: str, site: ReferenceSite) -> Iterator[_Link]:
        values = self.run(path, site.route)
        if site.kind in ("use", "override"):
            yield from ((site.kind, value) for value in values if self._is_symbol(value))
            return
        values = self.each(self.called, values)
        targets = self._call_targets(values)
        yield from (("call", target) for target in targets if self._is_symbol(target))
        kinds = {self.read_def(target).kind for target in targets}
        if UNSURE in values:
            yield "method" if site.kind == "method" else "named", None
        elif not targets and self._is_elsewhere(path, site, values):
            return
        # A field, or an interface's method, can hold any function of that name.
        elif site.kind == "method" and kinds.isdisjoint((*FUNCTIONS, *CLASSES)):
            yield "method", None
        elif not values and (site.route == "?" or site.name in site.route[-len(site.name) - 3 :]):
            yield "named", None

    def _is_elsewhere(self, path: str, site: ReferenceSite, values: Values) -> bool:
        """Return whether an unresolved call is surely of a local or of a library's code."""
        owner, _, last = site.route.rpartition(" ")
        if site.kind != "method" or last[0] != ".":
            return bool(values)
        if not values:
            # A library's class has methods that we do not see. On `self`, a subclass may be meant.
            owners = self.run(path, owner)
            is_self = owner.startswith("#") and owner.partition(" ")[2] == ":"
            return bool(owners) and not is_self and all(map(self._extends_outside, owners))
        # A library's object may hold one of ours, as in `context.pool.take()`.
        holder, _, field = owner.rpartition(" ")
        is_held = field[0] == "." and holder.endswith(":") and self.run(path, holder) == OUT
        return not is_held

    def _extends_outside(self, value: RouteValue) -> bool:
        return value.kind == "instance" and self.memoized(self._outside_base, value) == OUT

    def _outside_base(self, instance: RouteValue) -> Values:
        bases = self.bases(instance)
        return OUT if OUT[0] in bases or any(map(self._extends_outside, bases)) else ()

    def _is_symbol(self, value: RouteValue) -> bool:
        if value.kind != "def" or "~" in value.name.replace(".~", ""):
            return False
        return self.read_def(value).kind not in ("member", "namespace", "")

    def _call_targets(self, values: Values) -> dict[RouteValue, None]:
        """Return the definitions that calling these values runs, as an ordered set."""
        found: dict[RouteValue, None] = {}
        waiting = list(reversed(values))
        while waiting:
            value = waiting.pop()
            implied: Values = ()
            if value.kind == "instance":
                implied = self.member(value, "__call__")
            elif value.kind == "def" and value not in found:
                found[value], kind = None, self.read_def(value).kind
                if kind in CLASSES:
                    implied = self.constructors(value)
                elif kind not in FUNCTIONS:
                    waiting += reversed(self.follow(value, "value"))
            found |= {each: None for each in implied if each.kind == "def"}
        return found

    # Routes

    def read_def(self, value: RouteValue) -> RoutedDef:
        self.needs.add(name_need(value.path, value.name))
        return self.project.surface(value.path).defs.get(value.name, _NO_DEF)

    def defined(self, path: str, name: str) -> Values:
        value = RouteValue("def", path, name)
        return (value,) if self.read_def(value) is not _NO_DEF else ()

    def own_member(self, owner: RouteValue, name: str) -> Values:
        return self.defined(owner.path, f"{owner.name}.{name}")

    def exported(self, path: str, name: str) -> Values | None:
        """Return what a file exports or re-exports as `name`, or None if it has no such name."""
        self.needs.add(name_need(path, name))
        route = self.project.surface(path).names.get(name)
        return self.run(path, route) if route else None

    def stars(self, path: str, key: str) -> list[str]:
        """Return the routes under one key of a file's `stars`, such as its wildcard imports."""
        self.needs.add(stars_need(path, key))
        return self.project.surface(path).stars.get(key, [])

    def package(self, path: str) -> str:
        self.needs.add(package_need(path))
        return self.project.surface(path).package

    def starred(self, path: str, name: str, within: str = "") -> Values:
        """Look up a name in the modules that a file imports by wildcard."""
        for route in self.stars(path, within):
            found = self.each(self.member, self.run(path, route), name)
            if found and found != OUT:
                return found
        return ()

    def keyed(self, key: str) -> Values:
        self.needs.add(key_need(key))
        return tuple(RouteValue("def", *found) for found in self.project.keyed(key))

    def follow(self, value: RouteValue, field: str) -> Values:
        route: str = getattr(self.read_def(value), field)
        return self.run(value.path, route) if route else ()

    def memoized(self, work: Callable[..., Values], *arguments: object) -> Values:
        """Return `work(*arguments)`, cached. A result that depends on itself is unknown."""
        key = work.__name__, *arguments
        if (found := self._known.get(key)) is None:
            found = self._known[key] = Lazy((), partial(work, *arguments))
        return found.get()

    def each(self, step: Callable[..., Values], values: Values, *arguments: object) -> Values:
        if len(values) == 1:
            return step(values[0], *arguments)
        return _limited(new for value in values for new in step(value, *arguments))

    def run(self, path: str, route: str) -> Values:
        return self.memoized(self._run, path, route)

    def _run(self, path: str, route: str) -> Values:
        stack: list[Values] = []
        for word in route.split(" "):
            sign, name = word[0], word[1:].replace("\0", " ")
            if sign == ".":
                stack[-1] = self.each(self.member, stack[-1], name)
            elif sign == "#":
                stack.append(self.defined(path, name))
            elif sign in "$@%":
                start = self.free if sign == "$" else self.module if sign == "@" else self.fixture
                stack.append(self.memoized(start, path, name))
            elif sign == "<":
                stack.append(self.exported(path, word) or ())
            elif sign in "?!":
                stack.append(OUT if sign == "!" else ())
            elif sign == "+":
                stack[-2:] = [_limited(stack[-2] + stack[-1])]
            elif sign == "/":
                one, other = stack[-2:]
                stack[-2:] = [one if one and one != OUT else other or one]
            elif sign == ",":
                stack[-int(name) :] = [wrap_values("tuple", tuple(stack[-int(name) :]))]
            elif sign in "*>":
                stack[-1] = wrap_values("many" if sign == "*" else "giving", stack[-1], name)
            else:
                stack[-1] = self.each(self.step, stack[-1], word)
        return stack[-1]

    def step(self, value: RouteValue, word: str) -> Values:
        return self.memoized(self._step, value, word)

    def _step(self, value: RouteValue, word: str) -> Values:
        """Apply one of the route words `:`, `^`, `&`, `~`, `(`, `[` and `=N` to a value."""
        kind, sign = value.kind, word[0]
        if kind == "def":
            found = self.read_def(value)
            if found.kind in CLASSES:
                # `Box[int]` is a Box.
                return (value._replace(kind="instance"),) if sign in ":(" else (value,)
            if sign == "(" and found.returns and found.kind != "property":
                return self.follow(value, "returns")
            if sign == ":" and found.kind == "function":  # A constructor of JavaScript's.
                return (value._replace(kind="instance"),)
            held = self.follow(value, "value")
            is_conversion = found.kind == "alias" and sign == "("
            return held if is_conversion else self.each(self.step, held, word)
        if sign == ":":
            if kind == "tuple":
                instances = tuple(self.each(self.step, one, word) for one in value.inside)
                return wrap_values(kind, instances)
            if kind == "many":
                return wrap_values(kind, self.each(self.step, value.inside, word), value.name)
            return (value,)
        if kind == "many":
            return value.inside if sign in "[=~" else ()
        if kind == "tuple" and sign == "=":
            return next(iter(value.inside[int(word[1:]) :]), ())
        if kind == "giving" and sign == "(":
            return value.inside
        if kind == "module" and sign == "(":
            return self.each(self.step, self.called(value), word)
        if kind != "instance":
            return (value,) if sign == "~" or value == UNSURE else ()
        if sign == "&":
            return (value._replace(kind="def"),)
        if sign == "^":
            return self.follow(value, "bases")
        if sign == "~":
            return self.each(self.step, self.member(value, "__enter__"), "(") or (value,)
        return self.each(self.step, self.follow(value, "value"), word)

    def member(self, owner: RouteValue, name: str) -> Values:
        return self.memoized(self._member, owner, name)

    def _member(self, owner: RouteValue, name: str) -> Values:
        if owner.kind == "module":
            return self.in_module(owner, name)
        if owner.kind == "many" and owner.name:
            return owner.inside
        if owner.kind == "many" and name in self.TAKING:
            return wrap_values("giving", owner.inside)
        if owner.kind == "many" and name in self.KEEPING:
            return wrap_values("giving", (owner,))
        if owner.kind not in ("def", "instance"):
            return (UNSURE,) if owner == UNSURE else OUT
        found = self.read_def(owner)
        own = self.own_member(owner, name)
        if owner.kind == "def" and found.kind not in CLASSES:
            if own and found.kind not in (*FUNCTIONS, "property"):
                return own
            return self.each(self.member, self.follow(owner, "value"), name)
        if members := tuple(dict.fromkeys(own + self.extensions(owner, name))):
            return members
        # Where a base is from outside, the name may still be that of a subclass's method.
        inherited = (self.member(base, name) for base in self.bases(owner))
        return next((each for each in inherited if each and each != OUT), ())

    def bases(self, owner: RouteValue) -> Values:
        return tuple(base for base in self.follow(owner, "bases") if base != UNSURE)

    def receiver_members(self, owner: RouteValue, name: str) -> Values:
        """Return a class's members called `name`, among those that `receiver_keys` indexed."""
        found = self.keyed(f"{owner.short_name}>{name}")
        if len(found) > _MAX_ALTERNATIVES:  # Many classes have that name. Theirs are seldom far.
            found = nearest_values(owner.path, found)
        return self.with_receiver(owner, found)

    def with_receiver(self, owner: RouteValue, methods: Values) -> Values:
        """Return those of `methods` whose receiver is an instance of `owner`."""
        instance = owner._replace(kind="instance")
        return tuple(each for each in methods if instance in self.follow(each, "receiver"))


def receiver_keys(surface: FileInterface) -> Iterator[tuple[str, str]]:
    """Yield a `Class>method` key and the name of each method defined outside its class."""
    for name, found in surface.defs.items():
        if owners := [word for word in found.receiver.split() if word[0] in "#$.@"]:
            yield f"{owners[-1][1:].rpartition('.')[2]}>{name.rpartition('.')[2]}", name
