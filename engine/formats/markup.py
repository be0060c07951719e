"""XML, read without entities or anything outside the file."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from shapewright.engine.formats.base import BadInput, InputFile


def has_root(file: InputFile, tag: str) -> bool:
    first = re.search(r"<(\w+)", file.head)
    return file.head.lstrip().startswith("<") and first is not None and first[1] == tag


def parse_xml(data: bytes | str) -> Element:
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import fromstring

    try:
        return fromstring(data.lstrip())
    except DefusedXmlException:
        raise BadInput("declares XML entities, which are not read. Remove its DOCTYPE.") from None
    except ElementTree.ParseError as error:
        raise BadInput(f"is not valid XML ({error}). Export it again.") from None


def add(parent: Element, tag: str, text: str | None = None, /, **attributes: object) -> Element:
    child = ElementTree.SubElement(parent, tag, {key: str(v) for key, v in attributes.items()})
    child.text = text
    return child


def xml_file(root: Element) -> bytes:
    ElementTree.indent(root)
    text = re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", ElementTree.tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode(errors="replace")
