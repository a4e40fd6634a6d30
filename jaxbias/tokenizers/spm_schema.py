"""The fields of a SentencePiece model that are read or set here. Protobuf carries the others along untouched.

The module that SentencePiece generates for this runs only with the newest protobuf, which few environments have.
"""

import enum
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

PieceType = enum.IntEnum("PieceType", "NORMAL UNKNOWN CONTROL USER_DEFINED UNUSED BYTE")
UNIGRAM, BPE = 1, 2

_SCHEMA = """name: "model.proto"
message_type { name: "Piece"
    field { number: 1 name: "piece" type: TYPE_STRING }
    field { number: 2 name: "score" type: TYPE_FLOAT }
    field { number: 3 name: "type" type: TYPE_INT32 default_value: "1" } }
message_type { name: "Trainer"
    field { number: 3 name: "model_type" type: TYPE_INT32 }
    field { number: 35 name: "byte_fallback" type: TYPE_BOOL } }
message_type { name: "Normalizer"
    field { number: 2 name: "precompiled_charsmap" type: TYPE_BYTES }
    field { number: 3 name: "add_dummy_prefix" type: TYPE_BOOL }
    field { number: 4 name: "remove_extra_whitespaces" type: TYPE_BOOL } }
message_type { name: "Model"
    field { number: 1 name: "pieces" type: TYPE_MESSAGE type_name: ".Piece" label: LABEL_REPEATED }
    field { number: 2 name: "trainer_spec" type: TYPE_MESSAGE type_name: ".Trainer" }
    field { number: 3 name: "normalizer_spec" type: TYPE_MESSAGE type_name: ".Normalizer" } }"""

_pool = descriptor_pool.DescriptorPool()
_pool.Add(text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto()))
ModelProto: Any = message_factory.GetMessageClass(_pool.FindMessageTypeByName("Model"))
