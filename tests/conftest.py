import hypothesis
import pytest
from helpers import EVENT_TREE, QUICK, TREE, notes, verbatims

import hicu
from hicu.cli import main

hypothesis.settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis.settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """The built-in models of the tests stay out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def trained():
    """One small coder of each kind, trained when first asked for."""
    coders = {}

    def get(model):
        if model not in coders:
            coders[model] = hicu.train(notes(200), TREE, dev=notes(60, seed=1), model=model, settings=QUICK)
        return coders[model]

    return get


@pytest.fixture
def run(capsys):
    """Run the command in this process: (exit status, standard output, standard error)."""

    def command(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return (stopped.value.code, *capsys.readouterr())

    return command


@pytest.fixture(scope="session")
def verbatim_coder():
    return hicu.train(verbatims(400), EVENT_TREE)
