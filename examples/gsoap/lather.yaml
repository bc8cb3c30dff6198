name: parcels
