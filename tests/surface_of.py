"""List what a program can rely on. Run under a release, this writes that release's frozen sample."""

import inspect
import json

import typer

import hicu
from hicu.cli import app

MEMBERS = {
    "Coder": "id hierarchy calibrated save load suggest stream",
    "Corpus": "texts code_counts subset",
    "Hierarchy": "from_parents resolve path ancestors children search",
    "Prediction": "to_dict",
    "Suggestion": "to_dict",
    "Surface": "relabel",
    "Estimator": "fit predict predict_proba score",
}


def _parameters(name, function):
    """A positional parameter is listed with its place, and an optional one with its default."""
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        by_place = f" at {place}" if parameter.kind == parameter.POSITIONAL_OR_KEYWORD else ""
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        yield f"python {name}({parameter.name}{by_place}{default})"


def _python():
    for name in hicu.__all__:
        public = getattr(hicu, name)
        yield f"python {name}"
        if name not in ("Coder", "Encoder", "HicuError", "Hierarchy"):
            yield from _parameters(name, public)
        for member in MEMBERS.get(name, "").split():
            yield f"python {name}.{member}"
            if callable(getattr(public, member)):
                yield from _parameters(f"{name}.{member}", getattr(public, member))


def _commands(command, words):
    for parameter in command.params:
        yield from (f"{words} {flag}" for flag in (*parameter.opts, *parameter.secondary_opts) if flag.startswith("-"))
    for name, beneath in getattr(command, "commands", {}).items():
        yield f"{words} {name}"
        yield from _commands(beneath, f"{words} {name}")


def public_surface(settings, presets):
    keys = [f"setting {key}" for key in settings] + [f"preset {name}" for name in presets]
    return [*_python(), *_commands(typer.main.get_command(app), "hicu"), *keys]


if __name__ == "__main__":
    from hicu.settings.presets import PRESETS
    from hicu.settings.schema import Settings

    print(json.dumps(public_surface(Settings.model_fields, PRESETS), indent=0))
