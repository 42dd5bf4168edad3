"""A truncated or malformed XML document raises, and gives no partial tree."""

import io
import plistlib
import xml.etree.ElementTree as ET
import xml.sax
from xml.dom import minidom
from xml.parsers import expat

READERS = [
    ET.fromstring,
    lambda text: ET.parse(io.BytesIO(text.encode())),
    lambda text: list(ET.iterparse(io.StringIO(text))),
    lambda text: ET.fromstringlist(list(text)),
    minidom.parseString,
    lambda text: expat.ParserCreate().ParseFile(io.BytesIO(text.encode())),
    lambda text: xml.sax.parseString(text, xml.sax.ContentHandler()),
]
GOOD = ["<a/>", "<?xml version='1.0'?>\n<a b='1'>é&amp;<![CDATA[<]]><c/></a>\n<!-- end -->\n"]
BAD = ["<", "x", "<a>", "<a><b></b>", "<a></b>", "<a/><b/>", "<a/>x", "<a b=1/>", "<a>&x;</a>", "<a></a"]


def outcome(reader, text):
    try:
        reader(text)
    except (ET.ParseError, expat.ExpatError, xml.sax.SAXParseException) as error:
        return type(error).__name__
    return "read"


for text in GOOD + BAD:
    print(repr(text), [outcome(reader, text) for reader in READERS])

rows = "<table>\n" + "".join(f"<row n='{n}'/>\n" for n in range(10_000)) + "</table>"
print(len(ET.parse(io.StringIO(rows)).getroot()))
try:
    ET.parse(io.StringIO(rows.replace("n='9000'", "n=9000")))
except ET.ParseError as error:
    print(error.position[0])

print(plistlib.loads(plistlib.dumps({"sizes": [1, 2.5]})))
