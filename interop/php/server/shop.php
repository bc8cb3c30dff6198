<?php

// The shop of suite/servers.py in PHP's SoapServer, at /STYLE/USE/SOAP.

[, $style, $use, $soap] = explode('/', parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH));
ob_start();
require __DIR__ . '/wsdl.php';
$wsdl = ob_get_clean();
if ($_SERVER['REQUEST_METHOD'] === 'GET') {
    header('Content-Type: text/xml');
    exit($wsdl);
}

$shop = new class ($style === 'document') {
    private string $user = '';

    public function __construct(private bool $isWrapped)
    {
    }

    // SoapServer calls a method for each header block, and sends its result back as a header.
    public function __call(string $name, array $arguments): mixed
    {
        if ($name === 'Session') {
            $this->user = $arguments[0]->user;
            return null;
        }
        $result = $this->{"do$name"}(...($this->isWrapped ? array_values((array) $arguments[0]) : $arguments));
        return $this->isWrapped ? ['result' => $result] : $result;
    }

    private function doOrder(object $order): array
    {
        if (empty($order->lines)) {
            throw new SoapFault('Client', 'an order needs a line', null, ['number' => $order->number], 'Refusal');
        }
        $lines = array_map(fn ($line) => "$line->item=$line->price", $order->lines);
        $words = [$order->number, $order->gift ? 'gift' : 'plain', strlen($order->data), ...$lines];
        return ['order' => $order, 'summary' => implode(' ', $words)];
    }

    private function doNote(string $text): void
    {
        file_put_contents('note', $text);
    }

    private function doNoted(): string
    {
        return file_get_contents('note');
    }

    private function doGreet(): string
    {
        $header = new SoapHeader('urn:lather:shop', 'Session', ['user' => "$this->user!"], true);
        $GLOBALS['server']->addSoapHeader($header);
        return $this->user;
    }

    private function doTwins(): object
    {
        $line = (object) ['item' => 'tea', 'price' => '4.5'];
        return (object) ['first' => $line, 'second' => $line];
    }

    private function doRing(): object
    {
        $link = new stdClass();
        $link->next = $link;
        return $link;
    }
};

$server = new SoapServer(
    'data://text/xml;base64,' . base64_encode($wsdl),
    ['cache_wsdl' => WSDL_CACHE_NONE, 'features' => SOAP_SINGLE_ELEMENT_ARRAYS]
);
$server->setObject($shop);
$server->handle();
