import ast
import collections

from tests.paths import ROOT

SOURCES = {path: path.read_text() for path in (ROOT / "jaxbias").rglob("*.py")}


def test_a_class_name_has_one_meaning():
    classes = (node for text in SOURCES.values() for node in ast.parse(text).body if isinstance(node, ast.ClassDef))
    assert [name for name, count in collections.Counter(node.name for node in classes).items() if count > 1] == []


def test_nothing_private_is_taken_from_jax():
    assert [path.name for path, text in SOURCES.items() if "jax._src" in text] == []
