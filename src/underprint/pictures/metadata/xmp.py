"""An XMP packet as a tree of properties. Their prefixes stay, since some readers go by them."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress

from lxml import etree

from underprint.pictures.metadata.names import kind_of
from underprint.pictures.parts import Part

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "xmpNote": "http://ns.adobe.com/xmp/note/",
    "hdrgm": "http://ns.adobe.com/hdr-gain-map/1.0/",
    "Container": "http://ns.google.com/photos/1.0/container/",
    "Item": "http://ns.google.com/photos/1.0/container/item/",
}
_RDF, _LANGUAGE = f"{{{NAMESPACES['rdf']}}}", "{http://www.w3.org/XML/1998/namespace}lang"
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF[1:-1]}"/></x:xmpmeta>'
_OPENING = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'.encode()
_CLOSING = b'<?xpacket end="w"?>'
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_MOST_MOVED = 100
# Properties that hold or point to something that no output has. None is only bookkeeping.
_STALE = {
    r"\{http://ns.google.com/photos/1.0/image/": Part.SECOND_VIEW,
    r"\{http://ns.google.com/photos/(1.0/depthmap|1.0/focus|dd/1.0)/": Part.DEPTH_MAP,
    r"\{http://ns.google.com/photos/1.0/audio/": Part.ATTACHMENT,
    r"\{http://purl.org/dc/terms/\}provenance|\{http://c2pa.org": Part.CREDENTIALS,
    r".*\}(MotionPhoto|MicroVideo|HasExtendedXMP)": None,
    r"\{http://ns.google.com/photos/1.0/container/|\{http://ns.adobe.com/hdr-gain-map/": None,
}
_RESTATED = re.compile(r"Orientation|[XY]Resolution|ResolutionUnit")


def _name(prefixed: str) -> str:
    prefix, local = prefixed.split(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


class Packet:
    def __init__(self, packets: Sequence[bytes] = ()) -> None:
        """The main packet and its extensions, as one. What cannot be parsed is left out."""
        trees = [rdf for rdf in map(_parse, packets) if rdf is not None]
        self.is_whole = len(trees) == len(packets)
        self._rdf = trees[0] if trees else etree.fromstring(_EMPTY)[0]
        for extension in trees[1:]:
            self._rdf.extend(extension)

    def values(self, prefixed: str) -> list[str]:
        """Of the picture's own property, and not one of an asset that was placed in it."""
        name, found = _name(prefixed), []
        for description in self._rdf:
            found.append(description.get(name, ""))
            found += (text for node in description.iterfind(name) for text in node.itertext())
        return [text.strip() for text in found if text.strip()]

    def add(self, prefixed: str, texts: Sequence[str], array: str | None = None) -> None:
        """Set a property that has no value yet. `array` is Bag, Seq or Alt."""
        if self.values(prefixed):
            return
        self.discard(prefixed)
        texts = [_NOT_IN_XML.sub("", text) for text in texts]
        node = etree.SubElement(self._description(prefixed.split(":")[0]), _name(prefixed))
        if array is None:
            node.text = texts[0]
            return
        items = etree.SubElement(node, _RDF + array)
        for text in texts[:1] if array == "Alt" else texts:
            language = {_LANGUAGE: "x-default"} if array == "Alt" else {}
            etree.SubElement(items, _RDF + "li", language).text = text

    def discard(self, prefixed: str) -> None:
        for description in self._rdf:
            description.attrib.pop(_name(prefixed), None)
            for node in description.findall(_name(prefixed)):
                description.remove(node)

    def remove(self, unwanted: Set[Part], *, stale: bool = True) -> set[Part]:
        """Take out these kinds at any depth, and what is `stale`. Returns the kinds found."""
        removed = set()

        def goes(name: str, text: str, is_top: bool) -> bool:
            local = "" if name.startswith((_RDF, _LANGUAGE)) else name.rpartition("}")[2]
            for rule, part in _STALE.items() if stale else ():
                if re.match(rule, name):
                    removed.update([part] if part else [])
                    return True
            kind = kind_of(local, text)
            if kind not in unwanted or (kind == Part.OTHER_TAGS and not (is_top and local)):
                return False
            removed.update([] if _RESTATED.fullmatch(local) else [kind])
            return True

        def prune(parent: etree._Element, is_top: bool) -> None:
            for name, value in parent.items():
                if goes(name, value, is_top):
                    del parent.attrib[name]
            for node in list(parent):
                prune(node, False)
                if goes(node.tag, node.text or "", is_top):
                    parent.remove(node)

        for description in self._rdf:
            prune(description, True)
        return removed

    def set_upright(self, *, transposed: bool) -> None:
        if self.values("tiff:Orientation"):
            self.discard("tiff:Orientation")
            self.add("tiff:Orientation", ["1"])
        pairs = [
            ("tiff:ImageWidth", "tiff:ImageLength"),
            ("exif:PixelXDimension", "exif:PixelYDimension"),
        ]
        for pair in pairs if transposed else ():
            if all(sides := [self.values(name) for name in pair]):
                for name, side in zip(pair, reversed(sides), strict=True):
                    self.discard(name)
                    self.add(name, side)

    def announce_gain_map(self, length: int) -> None:
        """As Ultra HDR asks: its version, and a directory of the two pictures in the file."""
        description = self._description("hdrgm", "Container", "Item")
        description.set(_name("hdrgm:Version"), "1.0")
        directory = etree.SubElement(description, _name("Container:Directory"))
        items = etree.SubElement(directory, _RDF + "Seq")
        for fields in ({"Semantic": "Primary"}, {"Semantic": "GainMap", "Length": str(length)}):
            item = etree.SubElement(items, _RDF + "li", {_RDF + "parseType": "Resource"})
            named = {_name(f"Item:{k}"): v for k, v in (fields | {"Mime": "image/jpeg"}).items()}
            etree.SubElement(item, _name("Container:Item"), named)

    def serialise(self) -> bytes:
        """Empty if there are no properties."""
        for description in list(self._rdf):
            if not len(description) and not set(description.keys()) - {_RDF + "about"}:
                self._rdf.remove(description)
        return _OPENING + self._xml() + _CLOSING if len(self._rdf) else b""

    def split(self, limit: int) -> tuple[bytes, bytes, bytes]:
        """For JPEG: a packet within `limit`, an extension with the rest, and that one's name."""
        if (excess := len(whole := self.serialise()) - limit) <= 0:
            return whole, b"", b""
        rest, excess = Packet(), excess + 300  # room for the name
        for size, description, name in sorted(self._sizes(), key=lambda p: -p[0])[:_MOST_MOVED]:
            if excess > 0:
                about = {_RDF + "about": ""}
                home = etree.SubElement(rest._rdf, description.tag, about, description.nsmap)
                if isinstance(name, str):
                    home.set(name, description.attrib.pop(name))
                else:
                    home.append(name)
                excess -= size
        if excess > 0:
            rest._rdf.extend(self._rdf)
        etree.cleanup_namespaces(self._rdf)
        extension = rest._xml()
        guid = hashlib.md5(extension, usedforsecurity=False).hexdigest().upper()
        self._description("xmpNote").set(_name("xmpNote:HasExtendedXMP"), guid)
        return self.serialise(), extension, guid.encode()

    def _sizes(self) -> Iterator[tuple[int, etree._Element, str | etree._Element]]:
        """Each property, with no more than the bytes that it takes."""
        for description in self._rdf:
            yield from ((len(value), description, name) for name, value in description.items())
            for node in description:
                xml = etree.tostring(node, encoding="utf-8")
                yield len(xml) - xml.index(b">"), description, node

    def _xml(self) -> bytes:
        return etree.tostring(self._rdf.getroottree().getroot(), encoding="utf-8")

    def _description(self, *prefixes: str) -> etree._Element:
        about = next((node.get(_RDF + "about", "") for node in self._rdf), "")
        spaces = {prefix: NAMESPACES[prefix] for prefix in prefixes}
        return etree.SubElement(self._rdf, _RDF + "Description", {_RDF + "about": about}, spaces)


def _parse(packet: bytes) -> etree._Element | None:
    # XMP has no use for entities, and nested ones can fill the memory.
    parser = etree.XMLParser(
        resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True
    )
    with suppress(etree.XMLSyntaxError, ValueError):
        root = etree.fromstring(packet.strip(b"\0 \r\n"), parser)
        is_shallow = not root.xpath("/*" * 64)
        if is_shallow and not root.getroottree().docinfo.doctype:
            return next(root.iter(_RDF + "RDF"), None)
    return None
