# make install, make uninstall and make deb. docs/install.md describes them.

PREFIX ?= /usr/local

.PHONY: install uninstall deb

# In the environment, a path needs no quoting.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)

install: all
	@packaging/prefix install $(BUILD) $(PROGRAMS) $(OBSERVERS)

uninstall:
	@packaging/prefix uninstall

deb: export STATIC_LIBRARIES = libc.a \
	$(sort $(patsubst -l:%,%,$(filter -l:%.a,$(foreach name,$(filter %_LIBS,$(.VARIABLES)),$($(name))))))
deb: all
	@packaging/deb/build $(BUILD) $(PROGRAMS) $(OBSERVERS)
