wsdl: parcels.wsdl
gsoap: build/libparcels.so
