/* The logging functions that are variadic or weak. */
typedef int tep_log_placeholder;
