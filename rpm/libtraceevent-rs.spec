# Builds from the tarball of `make dist`, which has the crates; see docs/packaging.md.

%bcond_without check
%bcond_without tep

# The release of libtraceevent whose interface this library has.
%global abi_version 1.9.1

# The build names its sources by relative paths, from which no debugsource package can be made.
%undefine _debugsource_packages

Name:           libtraceevent-rs
Version:        0.1.0
Release:        1%{?dist}
Summary:        Library to parse Linux kernel trace events, in Rust
# The first term is the project's. crate-licenses, in each package, has those of the linked crates.
License:        (MIT OR Apache-2.0) AND (Unlicense OR MIT) AND Zlib
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  binutils
BuildRequires:  cargo >= 1.85
BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  rust >= 1.85
%if %{with check}
BuildRequires:  gcc-c++
BuildRequires:  glibc-static
%endif

Provides:       libtraceevent = %{abi_version}
Provides:       libtraceevent%{?_isa} = %{abi_version}
Conflicts:      libtraceevent

%description
libtraceevent-rs parses the formats of the Linux kernel's trace events, and
decodes, filters and prints their records. It has the interface of
libtraceevent, so trace-cmd, perf, KernelShark, rasdaemon and rtla use it
without being rebuilt.

%package devel
Summary:        Development files of %{name}
Requires:       %{name}%{?_isa} = %{version}-%{release}
Provides:       libtraceevent-devel = %{abi_version}
Provides:       libtraceevent-devel%{?_isa} = %{abi_version}
Conflicts:      libtraceevent-devel

%description devel
The C headers and the pkg-config file of %{name}.

%if %{with tep}
%package -n tep
Summary:        Print, describe and export Linux kernel traces
License:        (MIT OR Apache-2.0) AND (Unlicense OR MIT) AND Apache-2.0 AND BSD-2-Clause AND BSD-3-Clause AND MIT AND Unicode-DFS-2016 AND Zlib

%description -n tep
tep reads the trace.dat files of trace-cmd and the tracepoints in perf.data
files. It prints their events, or converts them to JSON, CTF or Parquet.
%endif

%global folders PREFIX=%{_prefix} LIBDIR=%{_libdir} INCLUDEDIR=%{_includedir} BINDIR=%{_bindir} DATADIR=%{_datadir} MANDIR=%{_mandir} ZSHDIR=%{_datadir}/zsh/site-functions
%global cargo_variables CARGO_HOME="$PWD/build/cargo-home" CARGO_NET_OFFLINE=true

%prep
%autosetup

%build
%set_build_flags
export %{cargo_variables}
%make_build %{folders} lib plugins man %{?with_tep:tep tep-files}
mkdir library command
src/xtask/crate-licenses tep-capi tep-plugin-shell >library/crate-licenses
src/xtask/crate-licenses tep >command/crate-licenses

%install
make %{folders} DESTDIR=%{buildroot} install-lib install-plugins install-man %{?with_tep:install-tep}
rm %{buildroot}%{_libdir}/libtraceevent.a

%if %{with check}
%check
%set_build_flags
export %{cargo_variables}
make %{folders} capi-test
%endif

%files
%license LICENSE-APACHE LICENSE-MIT library/crate-licenses
%doc *.md docs
%{_libdir}/libtraceevent.so.1
%{_libdir}/libtraceevent.so.%{abi_version}
%{_libdir}/traceevent/
%{_mandir}/man3/*.3*

%files devel
%{_includedir}/traceevent/
%{_libdir}/libtraceevent.so
%{_libdir}/pkgconfig/libtraceevent.pc

%if %{with tep}
%files -n tep
%license LICENSE-APACHE LICENSE-MIT command/crate-licenses
%{_bindir}/tep
%{_mandir}/man1/tep*.1*
%{_datadir}/bash-completion/
%{_datadir}/fish/
%{_datadir}/zsh/
%endif

%changelog
* Fri Dec 25 2026 The libtraceevent-rs project - 0.1.0-1
- First release, with the interface of libtraceevent 1.9.1
