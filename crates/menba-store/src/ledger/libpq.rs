//! PostgreSQL's own client library, so that menba connects wherever `psql` does.
//!
//! It is loaded on first need: a project with a SQLite ledger does without it.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::{self, NonNull};
use std::sync::OnceLock;

use libloading::Library;
use menba_model::{Code, Error, Result};

const NAMES: [&str; 4] = [
    "libpq.so.5",
    "libpq.5.dylib",
    "/opt/homebrew/opt/libpq/lib/libpq.5.dylib",
    "/usr/local/opt/libpq/lib/libpq.5.dylib",
];
const CONNECTION_OK: c_int = 0;
/// Of a result: an empty query, a command, the end of its rows, and one row.
const SUCCESSES: [c_int; 4] = [0, 1, 2, 9];
pub(super) const INT8: c_uint = 20;
pub(super) const TEXT: c_uint = 25;
pub(super) const TEXT_ARRAY: c_uint = 1009;

type Handle = *mut c_void;
type Text = *const c_char;

#[repr(C)]
struct ConnectionOption {
    keyword: Text,
    variable: Text,
    compiled: Text,
    value: Text,
    label: Text,
    display: Text,
    width: c_int,
}

macro_rules! functions {
    ($($name:ident($($argument:ty),*) $(-> $answer:ty)?;)*) => {
        #[allow(non_snake_case)]
        struct Functions {
            $($name: unsafe extern "C" fn($($argument),*) $(-> $answer)?,)*
            _library: Library,
        }

        impl Functions {
            fn load(name: &str) -> Option<Self> {
                // SAFETY: the signatures are those of `libpq-fe.h`, and the library stays loaded.
                unsafe {
                    let library = Library::new(name).ok()?;
                    Some(Self {
                        $($name: *library.get(stringify!($name)).ok()?,)*
                        _library: library,
                    })
                }
            }
        }
    };
}

functions! {
    PQlibVersion() -> c_int;
    PQconninfoParse(Text, *mut *mut c_char) -> *mut ConnectionOption;
    PQconninfoFree(*mut ConnectionOption);
    PQfreemem(Handle);
    PQconnectdbParams(*const Text, *const Text, c_int) -> Handle;
    PQsetNoticeProcessor(Handle, extern "C" fn(Handle, Text), Handle) -> Handle;
    PQstatus(Handle) -> c_int;
    PQerrorMessage(Handle) -> Text;
    PQfinish(Handle);
    PQsendQuery(Handle, Text) -> c_int;
    PQsendQueryParams(Handle, Text, c_int, *const c_uint, *const Text, *const c_int, *const c_int, c_int) -> c_int;
    PQsetSingleRowMode(Handle) -> c_int;
    PQgetResult(Handle) -> Handle;
    PQresultStatus(Handle) -> c_int;
    PQresultErrorField(Handle, c_int) -> Text;
    PQntuples(Handle) -> c_int;
    PQnfields(Handle) -> c_int;
    PQftype(Handle, c_int) -> c_uint;
    PQgetisnull(Handle, c_int, c_int) -> c_int;
    PQgetvalue(Handle, c_int, c_int) -> Text;
    PQclear(Handle);
}

#[derive(Clone, Copy)]
pub(super) struct Libpq(&'static Functions);

/// One of the parameters that this version of the library knows.
pub(super) struct Parameter {
    pub keyword: String,
    pub variable: Option<String>,
    pub value: Option<String>,
}

/// What the server or the library said. Only the server gives a state.
pub(super) struct Complaint {
    pub state: String,
    pub message: String,
}

/// A cell's type, and its text unless it is null.
pub(super) type Cell = (c_uint, Option<String>);

pub(super) struct Client {
    pq: &'static Functions,
    connection: NonNull<c_void>,
}

// SAFETY: a connection may move between threads, and every use of it takes `&mut self`.
unsafe impl Send for Client {}

/// # Safety
/// `text` is null, or ends in NUL.
unsafe fn owned(text: Text) -> Option<String> {
    (!text.is_null()).then(|| {
        unsafe { CStr::from_ptr(text) }
            .to_string_lossy()
            .into_owned()
    })
}

fn terminated(text: &str) -> Result<CString, Complaint> {
    CString::new(text).map_err(|_| Complaint::from("a text holds the character NUL".to_owned()))
}

fn pointers(texts: &[CString]) -> Vec<Text> {
    let all = texts.iter().map(|text| text.as_ptr());
    all.chain([ptr::null()]).collect()
}

impl From<String> for Complaint {
    fn from(message: String) -> Self {
        Self {
            state: String::new(),
            message: Vec::from_iter(message.split_whitespace()).join(" "),
        }
    }
}

impl Libpq {
    pub fn load() -> Result<Self> {
        static LOADED: OnceLock<Option<Functions>> = OnceLock::new();
        let loaded = LOADED.get_or_init(|| NAMES.into_iter().find_map(Functions::load));
        loaded.as_ref().map(Self).ok_or_else(|| {
            Error::input(
                Code::Unsupported,
                "a team ledger needs PostgreSQL's library, libpq",
            )
            .with_hint("install it, as with `apt install libpq5` or `brew install libpq`")
        })
    }

    pub fn major_version(self) -> c_int {
        // SAFETY: no pointers.
        unsafe { (self.0.PQlibVersion)() / 10_000 }
    }

    /// Every parameter, with the value that the URL gives it. A complaint may quote the URL.
    pub fn parse(self, url: &str) -> Result<Vec<Parameter>, Complaint> {
        let (url, mut complaint) = (terminated(url)?, ptr::null_mut());
        // SAFETY: the array ends in a null keyword, and each allocation is freed once, after its use.
        unsafe {
            let options = (self.0.PQconninfoParse)(url.as_ptr(), &mut complaint);
            if options.is_null() {
                let message = owned(complaint).unwrap_or_default();
                (self.0.PQfreemem)(complaint.cast());
                return Err(message.into());
            }
            let all = (0..).map(|at| &*options.add(at)).map_while(|option| {
                Some(Parameter {
                    keyword: owned(option.keyword)?,
                    variable: owned(option.variable),
                    value: owned(option.value),
                })
            });
            let all = all.collect();
            (self.0.PQconninfoFree)(options);
            Ok(all)
        }
    }

    pub fn connect<'a>(
        self,
        parameters: impl Iterator<Item = (&'a String, &'a String)>,
    ) -> Result<Client, Complaint> {
        extern "C" fn pass_over(_: Handle, _notice: Text) {}
        let pairs = parameters.map(|it| Ok((terminated(it.0)?, terminated(it.1)?)));
        let (keywords, values): (Vec<_>, Vec<_>) = pairs.collect::<Result<_, Complaint>>()?;
        let lists = [pointers(&keywords), pointers(&values)];
        // SAFETY: both lists end in null and outlive the call, and `Client` frees the connection.
        unsafe {
            let connection = (self.0.PQconnectdbParams)(lists[0].as_ptr(), lists[1].as_ptr(), 0);
            let connection = NonNull::new(connection).ok_or("out of memory".to_owned())?;
            let mut client = Client {
                pq: self.0,
                connection,
            };
            if (self.0.PQstatus)(connection.as_ptr()) != CONNECTION_OK {
                return Err(client.last_complaint());
            }
            (self.0.PQsetNoticeProcessor)(connection.as_ptr(), pass_over, ptr::null_mut());
            Ok(client)
        }
    }
}

impl Client {
    /// Runs one or more statements.
    pub fn execute(&mut self, script: &str) -> Result<(), Complaint> {
        let script = terminated(script)?;
        // SAFETY: the connection is live, and the text ends in NUL.
        let sent = unsafe { (self.pq.PQsendQuery)(self.connection.as_ptr(), script.as_ptr()) };
        self.receive(sent, &mut |_| {})
    }

    /// Runs one statement, whose parameters all have this type, and visits its rows as they come.
    pub fn query(
        &mut self,
        statement: &str,
        (kind, parameters): (c_uint, &[String]),
        visit: &mut dyn FnMut(Vec<Cell>),
    ) -> Result<(), Complaint> {
        let texts = parameters.iter().map(|it| terminated(it));
        let (statement, texts) = (
            terminated(statement)?,
            texts.collect::<Result<Vec<_>, _>>()?,
        );
        let (kinds, values) = (vec![kind; texts.len()], pointers(&texts));
        // SAFETY: the connection is live, and both lists have an entry for each parameter.
        let sent = unsafe {
            let sent = (self.pq.PQsendQueryParams)(
                self.connection.as_ptr(),
                statement.as_ptr(),
                texts.len() as c_int,
                kinds.as_ptr(),
                values.as_ptr(),
                ptr::null(),
                ptr::null(),
                0,
            );
            (self.pq.PQsetSingleRowMode)(self.connection.as_ptr());
            sent
        };
        self.receive(sent, visit)
    }

    /// Takes every result, also after a failure, so that the connection can be used again.
    fn receive(&mut self, sent: c_int, visit: &mut dyn FnMut(Vec<Cell>)) -> Result<(), Complaint> {
        if sent == 0 {
            return Err(self.last_complaint());
        }
        let (pq, mut outcome) = (self.pq, Ok(()));
        // SAFETY: each result is read within its bounds, and then freed once.
        unsafe {
            while let Some(result) = NonNull::new((pq.PQgetResult)(self.connection.as_ptr())) {
                let result = result.as_ptr();
                if outcome.is_ok() && !SUCCESSES.contains(&(pq.PQresultStatus)(result)) {
                    // The rest of a server's message may quote a row, which may be private.
                    let [state, message] =
                        [b'C', b'M'].map(|it| owned((pq.PQresultErrorField)(result, it.into())));
                    outcome = Err(match state.zip(message) {
                        Some((state, message)) => Complaint { state, message },
                        None => self.last_complaint(),
                    });
                }
                for row in 0..(pq.PQntuples)(result) {
                    let cell = |column| {
                        let is_set = (pq.PQgetisnull)(result, row, column) == 0;
                        let text = owned((pq.PQgetvalue)(result, row, column));
                        ((pq.PQftype)(result, column), text.filter(|_| is_set))
                    };
                    visit((0..(pq.PQnfields)(result)).map(cell).collect());
                }
                (pq.PQclear)(result);
            }
        }
        outcome
    }

    fn last_complaint(&mut self) -> Complaint {
        // SAFETY: the connection is live, and the text is copied at once.
        let message = unsafe { owned((self.pq.PQerrorMessage)(self.connection.as_ptr())) };
        message.unwrap_or_default().into()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // SAFETY: nothing uses the connection afterwards.
        unsafe { (self.pq.PQfinish)(self.connection.as_ptr()) }
    }
}
