<?php

// PHP writes no WSDL, so this is the shop's, for the $style, $use and $soap of shop.php.

$operations = [
    'order' => [['order' => 's:Order'], ['result' => 's:Receipt']],
    'note' => [['text' => 'xs:string']],
    'noted' => [[], ['result' => 'xs:string']],
    'greet' => [[], ['result' => 'xs:string']],
    'twins' => [[], ['result' => 's:Twins']],
    'ring' => [[], ['result' => 's:Link']],
];
$encoding = $soap === '1.2' ? 'http://www.w3.org/2003/05/soap-encoding' : 'http://schemas.xmlsoap.org/soap/encoding/';
$how = "use='$use'" . ($use === 'encoded' ? " encodingStyle='$encoding'" : '');
$how .= $style === 'rpc' ? " namespace='urn:lather:shop'" : '';
$each = fn ($tag, $parts) => implode(
    array_map(fn ($key) => "<$tag name='$key' type='$parts[$key]'/>", array_keys($parts))
);
$record = fn ($fields) => '<xs:sequence>' . $each('xs:element', $fields) . '</xs:sequence>';
$elements = $messages = $declared = $bound = '';
foreach ($operations as $name => $directions) {
    $declared .= "<operation name='$name'>";
    $bound .= "<operation name='$name'><soap:operation soapAction='urn:lather:shop/$name'/>";
    foreach ($directions as $index => $parts) {
        [$tag, $message] = $index ? ['output', "{$name}Response"] : ['input', $name];
        $header = $name === 'greet' ? "<soap:header message='s:Session' part='Session' $how/>" : '';
        $inside = $style === 'rpc' ? $each('part', $parts) : "<part name='parameters' element='s:$message'/>";
        $elements .= "<xs:element name='$message'><xs:complexType>{$record($parts)}</xs:complexType></xs:element>";
        $messages .= "<message name='$message'>$inside</message>";
        $declared .= "<$tag message='s:$message'/>";
        $bound .= "<$tag>$header<soap:body $how/></$tag>";
    }
    $declared .= ($name === 'order' ? "<fault name='Refusal' message='s:Refusal'/>" : '') . '</operation>';
    $bound .= ($name === 'order' ? "<fault name='Refusal'><soap:fault name='Refusal' $how/></fault>" : '');
    $bound .= '</operation>';
}
$kind = $use === 'encoded' ? 'type' : 'element';
$lines = $use === 'encoded' ? "type='s:Lines'" : "type='s:Line' maxOccurs='unbounded'";
$extension = 'http://schemas.xmlsoap.org/wsdl/' . ($soap === '1.2' ? 'soap12/' : 'soap/');

echo <<<WSDL
    <definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:wsdl="http://schemas.xmlsoap.org/wsdl/"
        xmlns:soap="$extension" xmlns:enc="http://schemas.xmlsoap.org/soap/encoding/"
        xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:s="urn:lather:shop" targetNamespace="urn:lather:shop">
      <types><xs:schema targetNamespace="urn:lather:shop">
        <xs:import namespace="http://schemas.xmlsoap.org/soap/encoding/"/>
        <xs:complexType name="Line">{$record(['item' => 'xs:string', 'price' => 'xs:decimal'])}</xs:complexType>
        <xs:complexType name="Lines"><xs:complexContent><xs:restriction base="enc:Array">
          <xs:attribute ref="enc:arrayType" wsdl:arrayType="s:Line[]"/>
        </xs:restriction></xs:complexContent></xs:complexType>
        <xs:complexType name="Order"><xs:sequence>
          {$each('xs:element', ['number' => 'xs:long', 'gift' => 'xs:boolean', 'data' => 'xs:base64Binary'])}
          <xs:element name="lines" minOccurs="0" $lines/>
        </xs:sequence></xs:complexType>
        <xs:complexType name="Receipt">{$record(['order' => 's:Order', 'summary' => 'xs:string'])}</xs:complexType>
        <xs:complexType name="Twins">{$record(['first' => 's:Line', 'second' => 's:Line'])}</xs:complexType>
        <xs:complexType name="Link">
          <xs:sequence><xs:element name="next" type="s:Link" minOccurs="0"/></xs:sequence>
        </xs:complexType>
        <xs:complexType name="Session">{$record(['user' => 'xs:string'])}</xs:complexType>
        <xs:complexType name="Refusal">{$record(['number' => 'xs:long'])}</xs:complexType>
        <xs:element name="Session" type="s:Session"/>
        <xs:element name="Refusal" type="s:Refusal"/>
        $elements
      </xs:schema></types>
      <message name="Session"><part name="Session" $kind="s:Session"/></message>
      <message name="Refusal"><part name="Refusal" $kind="s:Refusal"/></message>
      $messages
      <portType name="Shop">$declared</portType>
      <binding name="Shop" type="s:Shop">
        <soap:binding style="$style" transport="http://schemas.xmlsoap.org/soap/http"/>$bound
      </binding>
      <service name="Shop">
        <port name="Shop" binding="s:Shop">
          <soap:address location="http://{$_SERVER['HTTP_HOST']}/$style/$use/$soap"/>
        </port>
      </service>
    </definitions>
    WSDL;
