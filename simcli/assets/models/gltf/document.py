"""The container of a glTF file: its JSON, its buffers and the files that it names."""

import base64
import contextlib
import copy
import json
import struct
from collections import Counter
from urllib.parse import unquote, unquote_to_bytes

from simcli.assets.models.files import ModelFiles
from simcli.assets.models.gltf import meshopt
from simcli.assets.models.gltf.item import Item
from simcli.base.errors import InputError
from simcli.base.limits import DECODED_BYTES, NESTING, Limit, depth_of
from simcli.formats.text import decode_text
from simcli.model.geometry import Image

_GLB_HEADER = struct.Struct("<4sII")
_CHUNK_HEADER = struct.Struct("<I4s")
_EXPORT_AS_2 = "Export it as glTF 2.0."


class Document:
    def __init__(self, source: ModelFiles) -> None:
        self.source = source
        data = source.read()
        text, self._binary_chunk = _split_glb(source, data) if data.startswith(b"glTF") else (data, None)
        self.root = Item(source, _parse_json(source, text))
        self._buffers: dict[str, memoryview] = {}
        self._images: dict[str, Image] = {}
        self._views: dict[str, memoryview] = {}
        self._totals: Counter[Limit] = Counter()
        self._decoded_bytes = 0
        asset = self.root.child("asset")
        if not (version := str(asset.fields.get("version", "2"))).startswith("2"):
            raise asset.fault("version", f"this is glTF {version[:20]}", _EXPORT_AS_2)

    def with_json(self, fields: dict[str, object]) -> "Document":
        """The same buffers and images under other JSON."""
        other = copy.copy(self)
        other.root, other._totals = Item(self.source, fields), Counter()
        return other

    def at(self, array: str, index: int, owner: Item, key: str) -> Item:
        """An entry of a top-level array, which the owner names under that key."""
        entries = self.root.array(array)
        if index >= len(entries):
            raise owner.fault(key, f"index {index} is out of range: the file has {len(entries)} {array}")
        return Item(self.source, entries[index], f"{array}[{index}]")

    def follow(self, owner: Item, key: str, array: str) -> Item:
        return self.at(array, owner.integer(key), owner, key)

    def view(self, owner: Item) -> tuple[memoryview, int]:
        """The bytes and the stride of the owner's buffer view."""
        view = self.follow(owner, "bufferView", "bufferViews")
        compression = self._compression(view)
        if compression and view.place not in self._views:
            self.count_decoded(meshopt.decoded_size(compression), compression)
            self._views[view.place] = meshopt.decode(compression, self._slice(compression))
        return self._views[view.place] if compression else self._slice(view), view.integer("byteStride", 0)

    def count(self, limit: Limit, amount: int, place: str) -> None:
        """Adds to the file's total of something, before the memory for it is taken."""
        self._totals[limit] += amount
        limit.check(self._totals[limit], file=self.source.path, place=place)

    def count_decoded(self, size: int, owner: Item) -> None:
        self.count(DECODED_BYTES, size, owner.place)
        self._decoded_bytes += size

    def reset_totals(self) -> None:
        """So that a second pass over the file does not count everything twice."""
        self._totals.clear()

    def stored_bytes(self) -> int:
        """The size of the buffers, and of what has been decompressed so far."""
        size = self._decoded_bytes
        for buffer in self.root.children("buffers"):
            size += 0 if _is_fallback(buffer) else len(self._buffer(buffer))
        return size

    def image(self, item: Item) -> Image:
        if item.place not in self._images:
            if "uri" in item and not _is_embedded(item):
                self._images[item.place] = self.source.image_file(unquote(item.text("uri")), item.place)
            else:
                data = _embedded(item) if "uri" in item else bytes(self.view(item)[0])
                try:
                    self._images[item.place] = self.source.decode(data, self.source.path)
                except InputError as error:
                    raise item.fault("", error.problem, error.remedy) from None
        return self._images[item.place]

    def _compression(self, view: Item) -> Item | None:
        """A file may hold the plain data too, for readers without meshopt. Then that is read."""
        for name in meshopt.EXTENSIONS:
            if name in view.child("extensions"):
                if name not in self.root.array("extensionsRequired"):
                    with contextlib.suppress(InputError):
                        self._slice(view)
                        return None
                return view.extension(name)
        return None

    def _slice(self, view: Item) -> memoryview:
        data = self._buffer(self.follow(view, "buffer", "buffers"))
        start = view.integer("byteOffset", 0)
        if (end := start + view.integer("byteLength")) > len(data):
            raise view.fault("", f"the view ends at byte {end:,} of a buffer that has {len(data):,}")
        return data[start:end]

    def _buffer(self, item: Item) -> memoryview:
        if item.place not in self._buffers:
            if "uri" not in item and item.place == "buffers[0]" and self._binary_chunk is not None:
                data = self._binary_chunk
            elif _is_embedded(item):
                data = memoryview(_embedded(item))
            else:
                data = memoryview(self.source.read(self.source.find(unquote(item.text("uri")), "buffer", item.place)))
            # Some exporters count the padding that they then leave out.
            if len(data) + 3 < (stated := item.integer("byteLength", 0)):
                raise item.fault("", f"the buffer has {len(data):,} bytes, but its byteLength is {stated:,}")
            self._buffers[item.place] = data
        return self._buffers[item.place]


def _is_fallback(buffer: Item) -> bool:
    unstored = "uri" not in buffer and buffer.place != "buffers[0]"
    return unstored or any(buffer.extension(name).flag("fallback") for name in meshopt.EXTENSIONS)


def _is_embedded(item: Item) -> bool:
    return item.text("uri")[:5].lower() == "data:"


def _embedded(item: Item) -> bytes:
    kind, _, payload = item.text("uri").partition(",")
    try:
        data = unquote_to_bytes(payload)
        return base64.b64decode(data + b"==", altchars=b"-_") if kind.lower().endswith(";base64") else data
    except ValueError:
        raise item.fault("uri", "the embedded data is not valid base64") from None


def _split_glb(source: ModelFiles, data: bytes) -> tuple[bytes, memoryview | None]:
    if len(data) < _GLB_HEADER.size:
        raise source.fault(f"byte {len(data)}", "the file ends inside its header")
    _, version, size = _GLB_HEADER.unpack_from(data)
    if version != 2:
        raise source.fault("byte 4", f"this is GLB version {version}", _EXPORT_AS_2)
    if size > len(data):
        raise source.fault(f"byte {len(data)}", f"the file ends here, but its header says that it has {size:,} bytes")
    chunks: dict[bytes, memoryview] = {}
    position = _GLB_HEADER.size
    while position + _CHUNK_HEADER.size <= size and b"BIN\0" not in chunks:
        length, kind = _CHUNK_HEADER.unpack_from(data, position)
        start = position + _CHUNK_HEADER.size
        if start + length > len(data):
            raise source.fault(f"byte {position}", f"a chunk of {length:,} bytes runs past the end of the file")
        chunks.setdefault(kind, memoryview(data)[start : start + length])
        position = start + length
    if b"JSON" not in chunks:
        raise source.fault(f"byte {_GLB_HEADER.size}", "the JSON chunk is missing")
    return bytes(chunks[b"JSON"]).rstrip(b"\0"), chunks.get(b"BIN\0")


def _parse_json(source: ModelFiles, data: bytes) -> object:
    text = decode_text(data, source.path)
    try:
        document = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise source.fault(f"line {error.lineno}, column {error.colno}", f"this is not JSON ({error.msg})") from None
    except RecursionError:
        NESTING.check(NESTING.most + 1, file=source.path, place="JSON")
        raise
    except ValueError:
        raise source.fault("JSON", "a number has thousands of digits") from None
    NESTING.check(depth_of(document), file=source.path, place="JSON")
    return document
