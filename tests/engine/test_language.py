import numpy as np

from jaxbias import Tokenizer, compile_vocabulary, decode_batch
from tests.spelled import hear

LETTERS = Tokenizer.from_pieces(["<pad>", "|", *"dai", *"да"], blank_id=0)


def heard(script, language):
    """A Latin letter is a little likelier than the Cyrillic one beside it."""
    frames = np.full((len(script), len(LETTERS)), -30, np.float32)
    for frame, choices in zip(frames, script, strict=True):
        frame[[LETTERS.piece_to_id(char) for char in choices]] = -np.arange(len(choices))
    return decode_batch(frames[None], compile_vocabulary([], LETTERS), language=language)[0].text


def test_a_window_wholly_in_another_script_is_decoded_again():
    assert [heard(["dд", "aа"], language) for language in (None, "cs", "ru", "el")] == ["da", "da", "да", "da"]
    assert heard(["д", "а", "|", "iа"], "ru") == "да i"


def test_the_language_is_told_from_the_plain_text_unless_it_is_given():
    german = "Wir gehen heute zusammen in die Kirche."
    assert [hear(german, language=given).language for given in (None, "nl")] == ["de", "nl"]
    assert hear("Hm").language is None
