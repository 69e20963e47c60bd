//! The encoding of a shapefile's text.

use encoding_rs::{Encoding, UTF_8};

/// Windows code pages whose labels are not `windows-` and their number.
const CODE_PAGES: [(&str, &str); 9] = [
    ("65001", "utf-8"),
    ("866", "ibm866"),
    ("932", "shift_jis"),
    ("936", "gbk"),
    ("949", "euc-kr"),
    ("950", "big5"),
    ("20866", "koi8-r"),
    ("28591", "iso-8859-1"),
    ("54936", "gb18030"),
];

/// The encoding that a table is said to be in.
pub(super) enum Declared {
    Known(&'static Encoding),
    /// A label that encoding_rs has no decoder for, such as that of the DOS code page 850.
    Unknown(String),
}

impl Declared {
    /// Reads labels such as `UTF-8`, `1252`, `ANSI 1251`, `CP932` and `88591`.
    pub fn from_cpg(label: &str) -> Self {
        let number: String = label.chars().filter(char::is_ascii_digit).collect();
        let standard_label = match CODE_PAGES.iter().find(|(page, _)| *page == number) {
            Some((_, label)) => label.to_string(),
            None => match number.strip_prefix("8859") {
                Some(part) => format!("iso-8859-{part}"),
                None => format!("windows-{number}"),
            },
        };
        let encoding = [label, &standard_label]
            .iter()
            .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()));
        match encoding {
            Some(encoding) => Self::Known(encoding),
            None => Self::Unknown(label.into()),
        }
    }

    /// The encoding to read all these `texts` in.
    pub fn resolve<'a>(
        &self,
        mut texts: impl Iterator<Item = &'a [u8]>,
    ) -> Result<&'static Encoding, String> {
        match self {
            // Such an encoding would take UTF-8 without complaint and garble it, while its own
            // accented text is almost never valid UTF-8.
            Self::Known(encoding) if encoding.is_single_byte() => {
                let is_utf8 = texts.all(|text| str::from_utf8(text).is_ok());
                Ok(if is_utf8 { UTF_8 } else { encoding })
            }
            Self::Known(encoding) if encoding.is_ascii_compatible() => Ok(encoding),
            _ if texts.all(<[u8]>::is_ascii) => Ok(UTF_8),
            Self::Known(encoding) => Err(unsupported(encoding.name())),
            Self::Unknown(label) => Err(unsupported(label)),
        }
    }
}

fn unsupported(label: &str) -> String {
    format!("its encoding, `{label}`, is not supported: save the shapefile as UTF-8")
}

/// The text of a field. If that `is_full`, its writer may have cut the last character in two.
pub(super) fn decode(
    mut bytes: &[u8],
    encoding: &'static Encoding,
    is_full: bool,
) -> Result<String, String> {
    if is_full
        && encoding == UTF_8
        && let Err(fault) = str::from_utf8(bytes)
        && fault.error_len().is_none()
        // Otherwise this could as well be "café" in Latin-1.
        && !bytes[..fault.valid_up_to()].is_ascii()
    {
        bytes = &bytes[..fault.valid_up_to()];
    }
    match encoding.decode_without_bom_handling_and_without_replacement(bytes) {
        Some(text) => Ok(text.into_owned()),
        None => Err(format!(
            "`{}` is not {} text: name the encoding in a .cpg file beside it, such as 1252 for \
             Western Europe, or save the shapefile as UTF-8",
            String::from_utf8_lossy(bytes),
            encoding.name()
        )),
    }
}
