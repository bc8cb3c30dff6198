cmake_minimum_required(VERSION 3.20)
project(parcels C)

include(../../cmake/LatherGsoap.cmake)

lather_add_gsoap_service(parcels HEADER parcels.gsoap SOURCES parcels.c)
