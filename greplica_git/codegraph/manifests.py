"""Files that say how imports are resolved. Only that part of one is kept, and compared."""

import json
import logging
import re
from collections.abc import Callable, Iterable
from typing import Any

from greplica_git.text.paths import is_sample, is_test

log = logging.getLogger(__name__)

Gist = dict[str, Any]
_NOT_JSON = r'("(?:\\.|[^"\\])*+")|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)'


def table(value: object) -> Gist:
    return value if isinstance(value, dict) else {}


def _only(content: object, keys: Iterable[str]) -> Gist:
    return {key: table(content)[key] for key in keys if key in table(content)}


def _json(text: str) -> Gist:
    """With comments and trailing commas, as TypeScript allows."""
    return table(json.loads(re.sub(r",(\s*[}\]])", r"\1", re.sub(_NOT_JSON, r"\1", text))))


def _package(text: str) -> Gist:
    return _only(_json(text), ("name", "exports", "imports", "source", "module", "main", "types"))


def _config(text: str) -> Gist:
    content = _json(text)
    options = _only(content.get("compilerOptions"), ("baseUrl", "paths"))
    return {"extends": content.get("extends"), "compilerOptions": options}


def _go(text: str) -> Gist:
    line = re.search(r'(?m)^module\s+"?([^\s"]+)', text)
    return {"module": line[1]} if line else {}


def _pubspec(text: str) -> Gist:
    line = re.search(r"""(?m)^name:\s*["']?(\w+)""", text)
    return {"name": line[1]} if line else {}


def _cargo(text: str) -> Gist:
    """The last of the roots is the library's."""
    import tomllib

    content = tomllib.loads(text)
    if "package" not in content:
        return {}  # A workspace's own.
    library = content.get("lib", {})
    targets = [*content.get("bin", ()), *content.get("test", ()), library]
    name = library.get("name") or content["package"]["name"]
    return {"name": str(name), "roots": [str(each.get("path", "src/lib.rs")) for each in targets]}


# With the family of languages that each concerns.
READERS: dict[str, tuple[str, Callable[[str], Gist]]] = {
    "package.json": ("script", _package),
    "tsconfig.json": ("script", _config),
    "go.mod": ("go", _go),
    "pubspec.yaml": ("dart", _pubspec),
    "Cargo.toml": ("rust", _cargo),
}


def gist(path: str, kind: str, data: bytes) -> str:
    """As JSON. One that its own tool would refuse says nothing."""
    try:
        return json.dumps(READERS[kind][1](data.decode(json.detect_encoding(data), "replace")))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        if not (
            is_test(path) or is_sample(path)
        ):  # Tests and templates have broken ones on purpose.
            log.warning("cannot read %s (%s); imports that rely on it are missed", path, error)
        return "{}"
