"""XML keeps its prefixes, declarations, entities and encodings, and a mistake has its cause and position."""

import gc
import io
import weakref
import xml.etree.ElementTree as ET
import xml.sax
from xml.dom import minidom
from xml.parsers import expat
from xml.sax.saxutils import XMLGenerator

SPACED = '<!--c--><x:a xmlns:x="u" xmlns="v" x:b="1" xml:lang="en"><c z="1" a="2"><![CDATA[q]]></c><?p q?></x:a>'
print(minidom.parseString(SPACED).toxml())
print(ET.tostring(ET.fromstring(SPACED)))
print([item for _, item in ET.iterparse(io.StringIO(SPACED), ["start-ns"])])
copy = io.StringIO()
xml.sax.parseString(SPACED, XMLGenerator(copy))
print(copy.getvalue())

for encoding in ["utf-8", "utf-16", "ISO-8859-1", "windows-1252", "mac-roman"]:
    text = f'<?xml version="1.0" encoding="{encoding}"?><a>é</a>'
    print(encoding, ET.fromstring(text).text, ET.fromstring(text.encode(encoding)).text)
print(ET.fromstring("<a>é</a>".encode("latin-1"), ET.XMLParser(encoding="iso-8859-1")).text)


class Builder(ET.TreeBuilder):
    def doctype(self, *parts):
        print("doctype", parts)


PAGE = '<!DOCTYPE a PUBLIC "-//x//y" "a.dtd"><a>x&dash;y</a>'
parser = ET.XMLParser(target=Builder())
parser.entity["dash"] = "-"
print(ET.fromstring(PAGE, parser).text)

for document in [PAGE, "", "<a>\n<b>\n\n</c></a>", '<a b="1" b="2"/>', b'<?xml version="1.0" encoding="big5"?><a/>']:
    try:
        ET.fromstring(document)
    except ET.ParseError as error:
        print(error, error.position, expat.errors.messages[error.code])
    except ValueError as error:
        print(error)
try:
    xml.sax.parseString("<a>\n<b>\n\ntext\n</c></a>", xml.sax.ContentHandler())
except xml.sax.SAXParseException as error:
    print(error)

DECLARED = """<?xml version="1.0" standalone="no"?>
<!DOCTYPE a [<!ELEMENT a (b|c)*><!ATTLIST a k CDATA "d"><!NOTATION n SYSTEM "s">
<!ENTITY e "v"><!ENTITY far SYSTEM "far.xml">]><a>1&e;2&far;</a>"""
scanner = expat.ParserCreate()
scanner.buffer_text = True
for name in dir(scanner):
    if name.endswith("Handler") and not name.startswith(("Default", "Unparsed")):
        setattr(scanner, name, lambda *parts, name=name: print(name, parts, scanner.CurrentLineNumber) or 1)
scanner.ExternalEntityRefHandler = lambda context, *_: scanner.ExternalEntityParserCreate(context).Parse("<b/>", True)
scanner.Parse(DECLARED, True)


def refuse(name, _):
    raise KeyError(name)


scanner = expat.ParserCreate()
scanner.StartElementHandler, scanner.EndElementHandler = refuse, print
try:
    scanner.Parse("<a/>", True)
except KeyError as error:
    print("raised", error)


class Reader:
    def __init__(self):
        self.scanner = expat.ParserCreate()
        self.scanner.CommentHandler = self.__init__


reader = weakref.ref(Reader())
gc.collect()
print(reader())
