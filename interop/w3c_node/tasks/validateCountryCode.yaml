durable: false
inputs: {block: xml}
outputs: {reply: optional xml, refusal: optional string}
steps:
  - set: {reply: null, refusal: null}
  - if: xpath($block, 'string-length(normalize-space(.)) != 2')
    then:
      - set:
          refusal: Not a valid country code
          reply: >-
            <validateCountryCodeFault
            xmlns="http://example.org/ts-tests">Country code must be 2 letters.</validateCountryCodeFault>
result: {reply: $reply, refusal: $refusal}
