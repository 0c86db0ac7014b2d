"""A model to bytes and back, from any released format. Loading runs no code.

The file is safetensors, with a JSON description, the format's number and a SHA-256 of the rest.
"""

import hashlib
import json
from typing import Annotated, NamedTuple, TypeVar

import msgspec
import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from bpnn.arrays import Array
from bpnn.errors import BpnnError
from bpnn.files import MODEL_MARK, PathLike
from bpnn.messages import Message
from bpnn.predictor.fitted_model import FittedModel
from bpnn.predictor.plant import FittedPlant
from bpnn.predictor.storage import migrate_format1, migrate_format2, records
from bpnn.predictor.storage.record_mapping import from_record, plant_from_record, plant_to_record, to_record

LENGTH_BYTES = 8  # safetensors starts with its header's length

R = TypeVar("R")


class Damaged(Exception):
    """The file's bytes are not those that were saved."""


class Contents(NamedTuple):
    version: int
    description: str  # JSON, which names the tensors
    tensors: dict[str, Array]


class _Envelope(msgspec.Struct):
    version: Annotated[int, msgspec.Meta(ge=1)]
    sha256: str
    description: str


class _FileHeader(msgspec.Struct):
    metadata: dict[str, str] = msgspec.field(name="__metadata__")


def _checksum(description: str, tensors: dict[str, Array]) -> str:
    digest = hashlib.sha256(description.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name}{tensor.dtype.name}{tensor.shape}".encode() + tensor.tobytes())
    return digest.hexdigest()


def pack(contents: Contents) -> bytes:
    """Uses a single metadata key, because safetensors writes several in varying order."""
    # It also ignores strides, and would save a transposed array as other numbers.
    tensors = {name: tensor.copy(order="C") for name, tensor in contents.tensors.items()}
    envelope = _Envelope(contents.version, _checksum(contents.description, tensors), contents.description)
    return safetensors.numpy.save(tensors, {"bpnn": json.dumps(msgspec.structs.asdict(envelope))})


def _envelope(data: bytes) -> _Envelope:
    length = int.from_bytes(data[:LENGTH_BYTES], "little")
    try:
        header = msgspec.json.decode(data[LENGTH_BYTES : LENGTH_BYTES + length], type=_FileHeader)
        return msgspec.json.decode(header.metadata.get("bpnn", ""), type=_Envelope)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Damaged from error


def unpack(data: bytes) -> Contents:
    envelope = _envelope(data)
    try:
        tensors = safetensors.numpy.load(data)
    except (SafetensorError, KeyError) as error:  # the second is for a type that NumPy lacks
        raise Damaged from error
    if envelope.sha256 != _checksum(envelope.description, tensors):
        raise Damaged
    return Contents(envelope.version, envelope.description, tensors)


def to_bytes(model: FittedModel | FittedPlant) -> bytes:
    classes = model.predictor.targets.classes if isinstance(model, FittedModel) else []
    if not all(isinstance(value, str | int | float) for value in classes):
        raise BpnnError(Message("storage.odd_labels"))
    record = to_record(model) if isinstance(model, FittedModel) else plant_to_record(model)
    tensors: dict[str, Array] = {}

    def named(tensor: Array) -> str:
        name = str(len(tensors))
        tensors[name] = tensor
        return name

    # Python's own JSON, because a column's range may be infinite, which msgspec would write as null.
    description = json.dumps(msgspec.to_builtins(record, enc_hook=named), separators=(",", ":"))
    return pack(Contents(records.VERSION, description, tensors))


def from_bytes(data: bytes, path: PathLike) -> FittedModel | FittedPlant:
    """Only what is wrong with the file is reported as damage. A fault of ours is raised as it is."""
    if MODEL_MARK not in data[:100]:
        raise BpnnError(Message("storage.not_a_model", path=str(path)))
    try:
        contents = unpack(data)
    except Damaged:
        raise BpnnError(Message("storage.altered", path=str(path))) from None
    if contents.version > records.VERSION:
        raise BpnnError(Message("storage.too_new", path=str(path), version=contents.version, ours=records.VERSION))
    try:
        record = _current_record(contents)
    except (json.JSONDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise BpnnError(Message("storage.inconsistent", path=str(path), reason=str(error))) from None
    return from_record(record) if isinstance(record, records.Model) else plant_from_record(record)


def _current_record(contents: Contents) -> records.Model | records.DynamicModel:
    """Each older format has one migration, to the format after it."""
    description = json.loads(contents.description)
    if contents.version == 1:
        old = _checked(migrate_format1.unwrap(description), migrate_format1.Model, contents.tensors)
        description = migrate_format1.migrate(old)
    if contents.version <= 2:
        description = migrate_format2.migrate(_checked(description, migrate_format2.Model, {}), description)
    if isinstance(description, dict) and "plant" in description:
        return _checked(description, records.DynamicModel, contents.tensors)
    return _checked(description, records.Model, contents.tensors)


def _checked(description: object, kind: type[R], tensors: dict[str, Array]) -> R:
    def tensor(_: type, name: object) -> Array:
        if isinstance(name, np.ndarray):  # a migration has made it
            return name
        records.require(isinstance(name, str) and name in tensors, "a tensor that is not there")
        return tensors[str(name)]

    return msgspec.convert(description, kind, dec_hook=tensor)
