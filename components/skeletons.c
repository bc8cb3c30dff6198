#include "components/skeletons.h"

const struct lt_skeleton lt_skeletons[] = {
    {
        .kind = "exec",
        .definition = "kind: exec\n"
                      "run: [python3, @.py]\n"
                      "inputs: {name: string}\n"
                      "outputs: {greeting: string}\n",
        .companion_path = "@.py",
        .companion = "\"\"\"Reads its inputs as one JSON object on stdin, and prints its outputs as another. All else "
                     "goes to stderr.\"\"\"\n"
                     "\n"
                     "import json\n"
                     "import sys\n"
                     "\n"
                     "inputs = json.load(sys.stdin)\n"
                     "json.dump({\"greeting\": f\"Hello, {inputs['name']}!\"}, sys.stdout)\n",
    },
    {
        .kind = "sql",
        .definition = "kind: sql\n"
                      "database: @.db\n"
                      "setup: |\n"
                      "  CREATE TABLE IF NOT EXISTS greetings (word TEXT PRIMARY KEY);\n"
                      "  INSERT OR IGNORE INTO greetings VALUES ('Hello');\n"
                      "query: SELECT word || ', ' || :name || '!' AS greeting FROM greetings\n"
                      "inputs: {name: string}\n"
                      "outputs: {greeting: string}\n",
    },
    {
        .kind = "template",
        .definition = "kind: template\n"
                      "escape: html\n"
                      "text: Hello, ${name}!\n"
                      "inputs: {name: string}\n"
                      "outputs: {greeting: string}\n",
    },
    {
        .kind = "javascript",
        .definition = "kind: javascript\n"
                      "code: |\n"
                      "  return {greeting: 'Hello, ' + inputs.name + '!'};\n"
                      "inputs: {name: string}\n"
                      "outputs: {greeting: string}\n",
    },
    {
        .kind = "xslt",
        .definition = "kind: xslt\n"
                      "file: @.xsl\n"
                      "inputs: {document: xml, name: string}\n"
                      "outputs: {greeting: xml}\n",
        .companion_path = "@.xsl",
        .companion = "<xsl:stylesheet version=\"1.0\" xmlns:xsl=\"http://www.w3.org/1999/XSL/Transform\">\n"
                     "  <xsl:param name=\"name\"/>\n"
                     "  <xsl:template match=\"/\">\n"
                     "    <greeting from=\"{name(*)}\">Hello, <xsl:value-of select=\"$name\"/>!</greeting>\n"
                     "  </xsl:template>\n"
                     "</xsl:stylesheet>\n",
    },
    {
        .kind = "native",
        .definition = "kind: native\n"
                      "library: @.so\n"
                      "function: greet\n"
                      "inputs: {name: string}\n"
                      "outputs: {greeting: string}\n",
        .companion_path = "@.c",
        .companion =
            "#include <lather/component.h>\n"
            "#include <stdio.h>\n"
            "\n"
            "LATHER_COMPONENT;\n"
            "\n"
            "LATHER_FUNCTION(greet, call)\n"
            "{\n"
            "    const char *name = lather_value_text(lather_value_get(lather_call_inputs(call), \"name\"), NULL);\n"
            "    char greeting[256];\n"
            "    if (snprintf(greeting, sizeof greeting, \"Hello, %s!\", name) >= (int)sizeof greeting)\n"
            "        lather_call_fail(call, \"NameTooLong\", \"the name is too long to greet\", NULL);\n"
            "    else\n"
            "        lather_call_output(call, \"greeting\", lather_new_string(lather_call_arena(call), greeting));\n"
            "}\n",
    },
    {
        .kind = "http",
        .definition = "kind: http\n"
                      "url: http://127.0.0.1:8080   # this server, until you name another\n"
                      "path: /health\n"
                      "result: {status: $status}\n"
                      "outputs: {status: int}\n",
    },
    {
        .kind = "soap",
        .definition = "# Put the WSDL and the address of your service in place of these.\n"
                      "kind: soap\n"
                      "wsdl: contracts/@.wsdl\n"
                      "operation: Greet\n"
                      "endpoint: http://127.0.0.1:8081/\n",
        .companion_path = "contracts/@.wsdl",
        .companion =
            "<definitions xmlns=\"http://schemas.xmlsoap.org/wsdl/\" "
            "xmlns:soap=\"http://schemas.xmlsoap.org/wsdl/soap/\"\n"
            "             xmlns:xs=\"http://www.w3.org/2001/XMLSchema\" xmlns:g=\"urn:greeter\" "
            "targetNamespace=\"urn:greeter\">\n"
            "  <types>\n"
            "    <xs:schema targetNamespace=\"urn:greeter\" elementFormDefault=\"qualified\">\n"
            "      <xs:element name=\"Greet\">\n"
            "        <xs:complexType><xs:sequence><xs:element name=\"name\" "
            "type=\"xs:string\"/></xs:sequence></xs:complexType>\n"
            "      </xs:element>\n"
            "      <xs:element name=\"GreetResponse\">\n"
            "        <xs:complexType><xs:sequence><xs:element name=\"greeting\" "
            "type=\"xs:string\"/></xs:sequence></xs:complexType>\n"
            "      </xs:element>\n"
            "    </xs:schema>\n"
            "  </types>\n"
            "  <message name=\"Greet\"><part name=\"parameters\" element=\"g:Greet\"/></message>\n"
            "  <message name=\"GreetResponse\"><part name=\"parameters\" element=\"g:GreetResponse\"/></message>\n"
            "  <portType name=\"Greeter\">\n"
            "    <operation name=\"Greet\"><input message=\"g:Greet\"/><output "
            "message=\"g:GreetResponse\"/></operation>\n"
            "  </portType>\n"
            "  <binding name=\"Greeter\" type=\"g:Greeter\">\n"
            "    <soap:binding style=\"document\" transport=\"http://schemas.xmlsoap.org/soap/http\"/>\n"
            "    <operation name=\"Greet\">\n"
            "      <soap:operation soapAction=\"urn:greeter/Greet\"/>\n"
            "      <input><soap:body use=\"literal\"/></input>\n"
            "      <output><soap:body use=\"literal\"/></output>\n"
            "    </operation>\n"
            "  </binding>\n"
            "</definitions>\n",
    },
    {
        .kind = "smtp",
        .definition = "kind: smtp\n"
                      "server: smtp://127.0.0.1:25\n"
                      "starttls: false   # for a relay on this machine only\n"
                      "from: lather@@localhost\n"
                      "inputs: {address: string, name: string}\n"
                      "to: $address\n"
                      "subject: Greetings\n"
                      "text: Hello, ${name}!\n",
    },
    {
        .kind = "worker",
        .definition = "# Calls wait until a program takes them from this server, and answers.\n"
                      "kind: worker\n"
                      "lease: 30s\n"
                      "inputs: {name: string}\n"
                      "outputs: {greeting: string}\n",
    },
    {
        .kind = "sign",
        .definition =
            "# The key is for trials. Put your own in its place, and your partners' authorities under `trust`.\n"
            "kind: sign\n"
            "key: @.key\n"
            "certificate: @.pem\n"
            "trust: @.pem\n"
            "methods:\n"
            "  sign: {action: sign, format: xades}\n"
            "  verify: {action: verify, format: xades}\n",
    },
    {
        .kind = "stub",
        .definition = "# Every call gets the sample, until this has another kind.\n"
                      "kind: stub\n"
                      "inputs: {name: string}\n"
                      "outputs: {greeting: string}\n"
                      "sample: {greeting: Hello!}\n",
    },
    {0},
};
