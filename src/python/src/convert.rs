//! Values and errors as Python has them.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use tep_file::{Error, Value};

pyo3::import_exception!(tep_file._types, TraceError);
pyo3::import_exception!(tep_file._types, DamagedError);

/// Bytes that are not UTF-8 become surrogates, as in Python's file names.
pub fn text<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyString>> {
    std::str::from_utf8(bytes).map(|text| PyString::new(py, text)).or_else(|_| {
        let bytes = PyBytes::new(py, bytes);
        PyString::from_encoded_object(&bytes, Some(c"utf-8"), Some(c"surrogateescape"))
    })
}

pub fn maybe_text<'py>(
    py: Python<'py>,
    bytes: Option<&[u8]>,
) -> PyResult<Option<Bound<'py, PyString>>> {
    bytes.map(|bytes| text(py, bytes)).transpose()
}

pub fn value<'py>(py: Python<'py>, value: Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Unsigned(number) => number.into_bound_py_any(py),
        Value::Signed(number) => number.into_bound_py_any(py),
        Value::Text(bytes) => Ok(text(py, bytes)?.into_any()),
        Value::Array(array) => {
            let all = array.iter().map(|element| self::value(py, element));
            all.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Value::Strings(strings) => {
            let all = strings.iter().map(|string| maybe_text(py, string));
            all.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        other => other.as_bytes().into_bound_py_any(py),
    }
}

/// The exception for an error in the trace that is called `name`.
pub fn exception(name: &str, error: &Error) -> PyErr {
    let message = format!("{name}: {error}");
    match error {
        Error::Io(cause) => {
            match (cause.get_ref().and_then(|it| it.downcast_ref()), cause.raw_os_error()) {
                // The `read` of a Python file raised it.
                (Some(raised), _) => Python::attach(|py| PyErr::clone_ref(raised, py)),
                // Python picks the subclass, and shows the number itself.
                (None, Some(number)) => {
                    let cause = cause.to_string().replace(&format!(" (os error {number})"), "");
                    PyOSError::new_err((number, cause, name.to_owned()))
                }
                (None, None) => PyOSError::new_err(message),
            }
        }
        Error::UnknownEvent { .. }
        | Error::UnknownField { .. }
        | Error::Filter { .. }
        | Error::Time(_) => PyValueError::new_err(message),
        Error::Cut { offset, .. }
        | Error::Damaged { offset, .. }
        | Error::Limit { offset, .. }
        | Error::OutOfOrder { offset, .. } => DamagedError::new_err((message, *offset)),
        _ => TraceError::new_err(message),
    }
}
