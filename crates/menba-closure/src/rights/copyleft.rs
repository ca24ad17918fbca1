//! Which of the SPDX list's licences bind an adaptation to the same terms.

use spdx::LicenseId;

use crate::bundle::format::BundleFormat;

/// How a licence's name in the SPDX list says that it is share-alike.
const TELLING_NAMES: &[&str] = &[
    "copyleft",
    "reciprocal",
    "réciprocité",
    "share alike",
    "sharing",
];

/// Families that the `spdx` crate does not flag, and that every format counts.
const ALWAYS_COUNTED: &str = "CC-SA CDLA-Sharing EPL LAL LGPLLR ODbL OFL SSPL";

/// Families whose texts are share-alike, though neither their flags nor their names say so.
///
/// These are copyleft in ScanCode's LicenseDB, or are derived from a licence that is flagged.
const UNMARKED: &str = "\
    Aladdin APL APSL Arphic Artistic Artistic-dist BitTorrent CAL CATOSL CDL ClArtistic CPAL CUA-OPL D-FSL eCos \
    ErlPL Eurosym FDK-AAC Frameworx FreeImage GCR-docs GL2PS Glide gnuplot gSOAP Imlib2 Interbase \
    IPA IPL LiLiQ-P LPL LPPL MakeIndex MMPL Motosoto MVT NASA NBPL NGPL Nokia NOSL Noweb NPOSL \
    OCCT-PL OCLC OGTSL OLDAP-1.1 OLDAP-1.2 OLDAP-1.3 OLDAP-1.4 OpenPBS OPL OSET-PL Parity PPL Qhull \
    QPL RHeCos RPSL RSCPL Ruby Sendmail-8.23 SimPL SISSL Sleepycat SMAIL-GPL SMPPL SNIA SPL SugarCRM \
    TAPR-OHL TGPPL TMate TORQUE TOSL TPL Ubuntu-font UCL URT-RLE Vim VOSTROM Watcom wxWindows YPL \
    Zimbra";

pub(super) fn is_share_alike(license: LicenseId, format: BundleFormat) -> bool {
    let is_among = |families: &str| {
        let mut rests = families
            .split(' ')
            .filter_map(|it| license.name.strip_prefix(it));
        // Only a version may follow: `Ruby-pty` and `OPL-UK-3.0` are other, permissive licences.
        let is_version = |rest: &str| rest.starts_with(|it: char| it.is_ascii_digit());
        rests.any(|rest| rest.is_empty() || rest.strip_prefix('-').is_some_and(is_version))
    };
    let name_tells = || {
        let name = license.full_name.to_lowercase();
        TELLING_NAMES.iter().any(|word| name.contains(word))
    };
    license.is_copyleft()
        || is_among(ALWAYS_COUNTED)
        || format >= BundleFormat::V2 && (name_tells() || is_among(UNMARKED))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(name: &str) -> bool {
        is_share_alike(spdx::license_id(name).unwrap(), BundleFormat::CURRENT)
    }

    #[test]
    fn copyleft_is_found_by_flag_name_and_family() {
        let bound = "EUPL-1.2 OSL-3.0 RPL-1.5 CERN-OHL-S-2.0 ESA-PL-weak-copyleft-2.4 CPAL-1.0 \
                     Sleepycat Parity-7.0.0 OFL-1.1-RFN LPPL-1.3c";
        bound
            .split(' ')
            .for_each(|name| assert!(counts(name), "{name}"));
        let free = "MIT CC-BY-4.0 CDLA-Permissive-2.0 ODC-By-1.0 OGL-UK-3.0 CERN-OHL-P-2.0 \
                    ESA-PL-permissive-2.4 OLDAP-2.8 Ruby-pty OPL-UK-3.0 Apache-2.0";
        free.split(' ')
            .for_each(|name| assert!(!counts(name), "{name}"));
    }

    #[test]
    fn every_family_is_in_the_spdx_list() {
        for family in UNMARKED.split(' ').chain(ALWAYS_COUNTED.split(' ')) {
            let mut listed = spdx::identifiers::LICENSES.iter();
            assert!(listed.any(|it| it.name.starts_with(family)), "{family}");
        }
    }
}
