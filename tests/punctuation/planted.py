"""Classifiers with a planted answer: no layers, and one label for each token."""

import numpy as np
import tokenizers

from jaxbias import Punctuator
from jaxbias.models.bert.network import Bert, BertConfig, TokenClassifier
from jaxbias.models.checkpoint import named_weights
from jaxbias.punctuation.labels import RUPUNCT

SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]


def wordpiece(tokens):
    """Set up as BERT's is: it strips accents, and splits words at apostrophes and hyphens."""
    ids = {token: index for index, token in enumerate([*SPECIALS, *tokens])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(ids, unk_token="[UNK]"))
    tokenizer.add_special_tokens(SPECIALS)
    tokenizer.normalizer = tokenizers.normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return tokenizer


def planted_parts(answers, labels=tuple(RUPUNCT.labels), window=16):
    """A classifier that gives each token its label in `answers`, or else the first label, and its tokenizer."""
    config = BertConfig(
        vocab_size=128,
        hidden_size=len(labels),
        num_hidden_layers=0,
        num_attention_heads=1,
        intermediate_size=1,
        max_position_embeddings=window,
    )
    model = TokenClassifier(Bert(config), labels)
    for name, weight in named_weights({"": model}).items():
        weight.set_value(np.full(weight.shape, name.endswith("LayerNorm.weight"), np.float32))
    chosen = np.zeros(config.vocab_size, int)
    chosen[len(SPECIALS) :][: len(answers)] = [labels.index(label) for label in answers.values()]
    model.bert.embeddings.word_embeddings.weight.set_value(np.eye(len(labels), dtype=np.float32)[chosen])
    model.classifier.weight.set_value(np.eye(len(labels), dtype=np.float32))
    model.classifier.bias.set_value(np.linspace(0.1, 0, len(labels), dtype=np.float32))  # ranks the other labels
    return model, wordpiece(answers)


def planted(answers, **options):
    return Punctuator(*planted_parts(answers, **options))
