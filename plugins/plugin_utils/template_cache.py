"""Lets the workers of one run share the templates that they compile. Compiling is half of what a worker does."""

from __future__ import annotations

import hashlib
import marshal
import os
from pathlib import Path
from typing import Any

from jinja2 import Environment, TemplateSyntaxError


def install(folder: Path) -> None:
    """The folder must be private, and go when the run ends."""
    compile_anew: Any = Environment.compile

    def compile_once(environment: Environment, source: Any, *args: Any, **kwargs: Any) -> Any:
        # A template with a name comes from a loader, and its code holds that name.
        if args or kwargs:
            return compile_anew(environment, source, *args, **kwargs)
        try:
            # The syntax tree already reflects the delimiters and other options of the lexer.
            tree = environment.parse(source) if isinstance(source, str) else source
        except TemplateSyntaxError:
            return compile_anew(environment, source)
        key = repr((type(environment), environment.autoescape, environment.keep_trailing_newline, tree))
        path = folder / f"template-{hashlib.sha256(key.encode()).hexdigest()}"
        if path.exists():
            return marshal.loads(path.read_bytes())
        code, own = compile_anew(environment, tree), path.with_suffix(f".{os.getpid()}")
        own.write_bytes(marshal.dumps(code))
        own.replace(path)
        return code

    Environment.compile = compile_once  # type: ignore[method-assign,assignment]
