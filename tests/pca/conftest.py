import pytest

from eigenlens.solvers import choice


@pytest.fixture
def force(monkeypatch):
    def use(name):
        solvers = [getattr(choice, name.upper())] + [choice.COVARIANCE] * (name == "mixed")
        monkeypatch.setattr("eigenlens.fitting.decompose.choose_solvers", lambda *_: solvers)

    return use
