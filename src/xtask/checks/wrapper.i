// Wraps the headers in the way that trace-cmd's Python module does: as text, without attributes.
%module wrapper

%{
#include "event-parse.h"
%}

%ignore trace_seq_vprintf;
%ignore tep_plugin_kvm_get_func;
%ignore tep_plugin_kvm_put_func;
#define __attribute__(x)

%include <trace-seq.h>
%include <event-parse.h>
