//! rustc names each source from its own package's folder. A dependency's `src/lib.rs` would then
//! pass for the user's in a diagnostic, so it gets its whole path.

use std::path::Path;

/// Where `std` says that its sources are. Their names are like no package's.
const STD_FOLDER: &str = "/rustc/";

pub struct SourceNames {
    /// As a string in IR spells it.
    own_folder: String,
}

impl SourceNames {
    pub fn relative_to(folder: &Path) -> Self {
        let escape = |&byte: &u8| match byte {
            b'\\' => r"\\".to_owned(),
            b' '..=b'~' if byte != b'"' => char::from(byte).to_string(),
            _ => format!("\\{byte:02X}"),
        };
        let bytes = folder.as_os_str().as_encoded_bytes();
        Self {
            own_folder: bytes.iter().map(escape).collect(),
        }
    }

    /// The new line of IR, if `line` describes a file of a dependency.
    pub fn complete(&self, line: &str) -> Option<String> {
        let (number, fields) = line.strip_prefix('!')?.split_once(" = ")?;
        let fields = fields.strip_prefix("!DIFile(filename: \"")?;
        let folder = fields.split('"').nth(2)?;
        let is_foreign = folder != self.own_folder && !folder.starts_with(STD_FOLDER);
        (is_foreign && !folder.is_empty() && !fields.starts_with('/'))
            .then(|| format!("!{number} = !DIFile(filename: \"{folder}/{fields}"))
    }
}
