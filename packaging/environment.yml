# What builds earlytok on Linux without root. `make setup` puts it in .conda/, and adds libcsv, which conda-forge lacks.
channels:
  - conda-forge
dependencies:
  - gcc
  - gxx
  - pkg-config

  - fast_float
  - gsl
  - hdf5=*=nompi*
  - isa-l
  # GSL would get OpenBLAS, which picks its arithmetic by the processor, so nodes could differ in the last bits.
  - libblas=*=*netlib
  - libdeflate
  - liblzf
  - libzip
  - nettle
  - simdjson
  - xxhash
  - zstd

  # The system's Python would load the system's C++ library, which may be too old for these.
  - python
  - pip
