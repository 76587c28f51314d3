PREFIX ?= /opt/OpenBLAS

libopenblas.so:
	echo 'const char *lab_blas(void) { return "OpenBLAS"; }' | gcc -shared -fPIC -Wl,-soname,$@.0 -xc - -o $@

install:
	@test -e libopenblas.so || { echo 'OpenBLAS: Please run "make" firstly'; exit 1; }
	install -D libopenblas.so $(DESTDIR)$(PREFIX)/lib/libopenblas.so.0
	ln -s libopenblas.so.0 $(DESTDIR)$(PREFIX)/lib/libopenblas.so
