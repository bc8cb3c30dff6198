"""Components of kind xslt."""

import base64
import select
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from component_apps import component, error, mistakes, outputs, settings

TEXT = '<xsl:output method="text"/>'
MANY = "<a>" + "<b/>" * 300 + "</a>"

LIBRARY = """<xsl:output encoding="ISO-8859-1"/><xsl:variable name="mark" select="'é'"/>
    <xsl:template name="greet"><xsl:param name="who"/><xsl:value-of select="concat($who, $mark)"/></xsl:template>
    <xsl:template match="b" mode="short"><xsl:variable name="own" select="my:twice(2)"/>
    <xsl:value-of select="$own"/></xsl:template>
    <func:function name="my:twice"><xsl:param name="n"/><func:result select="2 * $n"/></func:function>"""
IMPORTING = """<a><xsl:call-template name="greet"><xsl:with-param name="who" select="'Ren'"/></xsl:call-template>
    <xsl:apply-templates select="//b" mode="short"/></a>"""
SORTING = """<xsl:for-each select="//b"><xsl:sort select="@n + 0 * count(//b)" data-type="number" order="{$order}"/>
    <xsl:value-of select="concat(@n, ' ')"/></xsl:for-each>"""


def stylesheet(body):
    return (
        '<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"'
        ' xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions" xmlns:my="urn:my"'
        f' extension-element-prefixes="exsl func" exclude-result-prefixes="my">\n{body}\n</xsl:stylesheet>'
    )


def xslt(name, root, top="", inputs="", more=""):
    definition = f"kind: xslt\nfile: my styles/{name}.xsl\n{more}"
    return {
        f"my styles/{name}.xsl": stylesheet(f'{top}\n<xsl:template match="/">{root}</xsl:template>'),
        **component(name, definition, "document: xml, " + inputs if inputs else "document: xml"),
    }


def value(path):
    return f'<xsl:value-of select="{path}"/>'


def recursion(argument, calls=1, condition="true()"):
    call = f'<xsl:call-template name="f"><xsl:with-param name="p" select="{argument}"/></xsl:call-template>'
    body = f'<xsl:param name="p" select="1"/><xsl:if test="{condition}">{call * calls}</xsl:if>'
    return '<xsl:call-template name="f"/>', f'<xsl:template name="f">{body}</xsl:template>'


@pytest.fixture(scope="module")
def server(serve_for_module):
    parameters = '<xsl:param name="who"/><xsl:param name="loud"/><xsl:param name="sum" select="0"/>'
    greeting = f'<hi n="{{count(//b)}}">{value("$who")}<xsl:if test="$loud">!</xsl:if>{value("$sum")}</hi>'
    latin = '<xsl:output encoding="ISO-8859-1"/>'
    place = '<xsl:param name="place"/>'
    endless = '<func:function name="my:f"><func:result select="my:f()"/></func:function>'
    return serve_for_module(
        {
            **settings("limits: {output: 64KiB}"),
            **xslt("greet", greeting, parameters, "who: string, loud: boolean, sum: optional decimal"),
            **xslt("included", '<xsl:call-template name="shared"/>', '<xsl:include href="../shared.xsl"/>' + TEXT),
            "shared.xsl": stylesheet('<xsl:template name="shared">from &lt;afar</xsl:template>'),
            **xslt("imported", IMPORTING, '<xsl:import href="../library.xsl"/>', more="outputs: {file: bytes}"),
            "library.xsl": stylesheet(LIBRARY),
            **xslt("sorted", SORTING, '<xsl:param name="order"/>' + TEXT, "order: string"),
            **xslt("runes", "<a/>", '<xsl:output encoding="runes"/>', more="outputs: {file: bytes}"),
            **xslt("table", value("document('')/*/my:rate"), "<my:rate>7</my:rate>" + TEXT),
            **xslt("latin", "<a>é</a>", latin, more="outputs: {file: bytes}"),
            **xslt("unicode", "<a>é</a>", latin, more="outputs: {text: string}"),
            **xslt("refuse", '<xsl:message>hm</xsl:message><xsl:message terminate="yes">no total</xsl:message>'),
            **xslt("read", value("document($place)"), place + TEXT, "place: string"),
            **xslt("write", '<exsl:document href="{$place}"><a/></exsl:document>', place, "place: string"),
            "private.xml": "<private>hidden</private>",
            **xslt("function", value("my:f()"), endless),
            **xslt("swelling", *recursion("concat($p, $p)"), more="memory: 16MiB"),
            **xslt("wide", *recursion("$p + 1", 2, "$p &lt; 60"), more="timeout: 100ms"),
            **xslt("slow", value("count(//*[count(//*[count(//*[count(//*) > 1]) > 1]) > 1])"), more="timeout: 100ms"),
            **xslt("long", '<a><xsl:for-each select="//b"><xsl:copy-of select="/"/></xsl:for-each></a>'),
        }
    )


def test_inputs_are_parameters_and_never_xpath(server):
    who = "'\" or <x>"
    found = outputs(server, "greet", document="<a><b/><b/></a>", who=who, loud=False, sum="12345678901234567890.10")
    assert found == {"result": "<hi n=\"2\">'\" or &lt;x&gt;12345678901234567890.10</hi>"}
    assert outputs(server, "greet", document="<a/>", who="é", loud=True) == {"result": '<hi n="0">é!0</hi>'}


def test_a_stylesheet_includes_the_apps_files_and_reads_itself(server):
    assert outputs(server, "included", document="<a/>") == {"result": "from <afar"}
    assert outputs(server, "table", document="<a/>") == {"result": "7"}


def test_an_import_shares_parameters_modes_functions_and_its_encoding(server):
    written = base64.b64decode(outputs(server, "imported", document="<a><b/></a>")["file"])
    assert written == b'<?xml version="1.0" encoding="ISO-8859-1"?>\n<a>Ren\xe94</a>\n'


def test_calls_at_once_each_sort_in_their_own_order(server):
    document = "<a>" + "".join(f'<b n="{n}"/>' for n in range(300)) + "</a>"
    orders = ["ascending", "descending"] * 8
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda order: outputs(server, "sorted", document=document, order=order)["result"], orders)
    assert [result.split()[0] for result in results] == ["0", "299"] * 8


def test_only_bytes_are_in_the_stylesheets_encoding(server):
    assert b"<a>\xe9</a>" in base64.b64decode(outputs(server, "latin", document="<a/>")["file"])
    assert outputs(server, "unicode", document="<a/>")["text"] == '<?xml version="1.0" encoding="UTF-8"?>\n<a>é</a>\n'
    assert "of xsl:output is unknown" in error(server, "runes", document="<a/>")["reason"]


def test_a_terminating_message_is_the_reason(server):
    failure = error(server, "refuse", document="<a/>")
    assert failure["reason"].endswith("no total") and failure["outcome"] == "rejected"


def test_files_and_the_network_are_out_of_reach(server):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        for place in ("../private.xml", str(server.app / "private.xml"), (server.app / "private.xml").as_uri(), url):
            assert "document() can read only" in error(server, "read", document="<a/>", place=place)["reason"]
        for place in (str(server.app / "written.xml"), url):
            assert "refused" in error(server, "write", document="<a/>", place=place)["reason"]
        assert not select.select([listener], [], [], 0)[0] and not (server.app / "written.xml").exists()


@pytest.mark.parametrize(
    "name, code, words",
    [
        ("function", "ComponentFailed", "function.xsl line 2: templates call each other"),
        ("swelling", "LimitExceeded", "16 MiB (memory)"),
        ("long", "LimitExceeded", "limits.output"),
        ("wide", "Timeout", "100ms"),
        ("slow", "Timeout", "100ms"),
    ],
)
def test_a_runaway_stylesheet_ends_at_a_limit(server, name, code, words):
    failure = error(server, name, document=MANY)
    assert failure["code"] == code and words in failure["reason"]


def test_check_finds_mistakes_in_stylesheets(tmp_path):
    (tmp_path / "outside.xsl").write_text(stylesheet(""))
    files = {
        **xslt("path", "\n" + value("1 +")),
        **xslt("torn", "\n\n<a>"),
        **xslt("outside", "", '<xsl:import href="../../outside.xsl"/>'),
        **xslt("absolute", "", f'<xsl:import href="{tmp_path}/outside.xsl"/>'),
        **xslt("listed", "", inputs="items: list of long"),
        **xslt("method", "", '<xsl:output method="my:pdf"/>'),
        **xslt("entity", ""),
        "my styles/entity.xsl": '<!DOCTYPE x [<!ENTITY e SYSTEM "../../outside.xsl">]>' + stylesheet(""),
        "components/inline.yaml": "kind: xslt\nstylesheet: |\n  <notes/>\n",
    }
    found = mistakes(tmp_path / "app", files)
    assert "my styles/path.xsl:4:1: xsl:value-of : could not compile select expression '1 +'" in found
    assert "my styles/torn.xsl:5:1: not well-formed" in found
    for name in ("outside", "absolute"):
        assert f"my styles/{name}.xsl:1:1: a stylesheet can include only files of the app" in found
    assert "a stylesheet's parameter is one value" in found
    assert "my styles/method.xsl:1:1: the method of xsl:output is" in found
    assert "my styles/entity.xsl:1:1: a DTD" in found
    assert "components/inline.yaml:3:3: " in found
