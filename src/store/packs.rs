//! Firefox Translations packs: Mozilla's registry, downloads and imports. A pack translates one way, to or from English.

use std::collections::HashMap;
use std::fmt;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use serde::Deserialize;

use super::download::{Hub, check_hash, save};
use super::{Failure, Need, Store, move_into_place};
use crate::error::at;
use crate::{Error, Language, Result};

const HUB: Hub<'_> = Hub {
    name: "firefox",
    base: "https://storage.googleapis.com/moz-fx-translations-data--303e-prod-translations-data",
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pair {
    pub from: Language,
    pub to: Language,
}

impl Pair {
    /// The packs that lead from one language to the other, through English where neither is English.
    pub fn legs(from: Language, to: Language) -> Vec<Self> {
        // One pack, filed under Croatian, reads all three standards of Serbo-Croatian.
        let from = if matches!(from.code(), "bs" | "sr") { Language::from_code("hr").unwrap_or(from) } else { from };
        let legs = [Self { from, to: Language::ENGLISH }, Self { from: Language::ENGLISH, to }];
        legs.into_iter().filter(|leg| leg.from != leg.to).collect()
    }

    /// The registry's keys for this pair, the most specific first.
    fn keys(self) -> [String; 2] {
        let code = |language: Language| language.code().to_lowercase().replace('-', "_");
        let wider = |language: Language| match language.code() {
            "bs" | "hr" | "sr" => "hbs".into(),
            "nb" => "no".into(),
            _ => code(language),
        };
        [format!("{}-{}", code(self.from), code(self.to)), format!("{}-{}", wider(self.from), wider(self.to))]
    }

    /// From the middle of a name such as `model.enpt.intgemm.alphas.bin`.
    fn from_joined(codes: &str) -> Option<Self> {
        let (from, to) =
            codes.strip_prefix("en").map(|to| ("en", to)).or_else(|| Some((codes.strip_suffix("en")?, "en")))?;
        match Self::legs(from.parse().ok()?, to.parse().ok()?)[..] {
            [pair] => Some(pair),
            _ => None,
        }
    }
}

impl fmt::Display for Pair {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}", self.from, self.to)
    }
}

/// A pack's folder. With a shared vocabulary, the two vocabulary files are equal.
pub struct PackFiles {
    pub model: PathBuf,
    pub source_pieces: PathBuf,
    pub target_pieces: PathBuf,
}

impl PackFiles {
    fn within(folder: &Path) -> Self {
        let [model, source_pieces, target_pieces] =
            ["model.bin", "source.spm", "target.spm"].map(|name| folder.join(name));
        Self { model, source_pieces, target_pieces }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Registry {
    base_url: String,
    /// Entries are parsed one by one, so that an odd one spoils no other.
    models: HashMap<String, Vec<serde_json::Value>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    release_status: String,
    files: Files,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Files {
    model: Remote,
    vocab: Option<Remote>,
    src_vocab: Option<Remote>,
    trg_vocab: Option<Remote>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Remote {
    path: String,
    uncompressed_hash: Option<String>,
}

impl Registry {
    fn released(&self, pair: Pair) -> Option<Files> {
        let entries = pair.keys().into_iter().filter_map(|key| self.models.get(&key)).flatten();
        let rank =
            |entry: &Entry| ["Release Desktop", "Release"].iter().position(|status| *status == entry.release_status);
        let ranked =
            entries.filter_map(|entry| Entry::deserialize(entry).ok()).filter_map(|entry| Some((rank(&entry)?, entry)));
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, entry)| entry.files)
    }
}

impl Store {
    pub(super) fn pack_folder(&self, pair: Pair) -> PathBuf {
        self.home.join("firefox").join(pair.to_string())
    }

    pub(crate) fn has_pack(&self, pair: Pair) -> bool {
        self.pack_folder(pair).exists()
    }

    pub(super) fn installed_pairs(&self) -> impl Iterator<Item = Pair> {
        let english = Language::ENGLISH;
        let both_ways = move |other| [Pair { from: other, to: english }, Pair { from: english, to: other }];
        Language::all().flat_map(both_ways).filter(|pair| self.has_pack(*pair))
    }

    /// The files of a pack. One that has to be fetched is adopted only if it passes `test`.
    pub(crate) fn pack(&self, pair: Pair, need: Need, test: impl Fn(&PackFiles) -> Result<()>) -> Result<PackFiles> {
        let missing = |cause| Error::NotInstalled {
            what: format!("the {pair} pack"),
            cause,
            remedy: format!("run `imgtrans models fetch --from {} --to {}` when online", pair.from, pair.to),
        };
        if !self.has_pack(pair) {
            self.may_download().map_err(missing)?;
        }
        self.install(&self.pack_folder(pair), |staging| {
            let folder = staging.join("pack");
            fs::create_dir(&folder).map_err(at(&folder))?;
            let files = PackFiles::within(&folder);
            let setback = self.setback(&pair.to_string(), self.mirror.as_deref().unwrap_or(HUB.base));
            if need == Need::Optional && setback.is_recent() {
                return Err(missing("it failed its self-test within the last hour".into()));
            }
            self.download_pack(pair, need, staging, &files).map_err(missing)?;
            test(&files).inspect_err(|_| setback.record(true)).map_err(|error| missing(error.to_string()))?;
            Ok(folder)
        })?;
        Ok(PackFiles::within(&self.pack_folder(pair)))
    }

    fn download_pack(&self, pair: Pair, need: Need, staging: &Path, files: &PackFiles) -> Result<(), Failure> {
        let received = staging.join("received");
        self.download(&HUB, "db/models.json", &received, need)?;
        let json = fs::read(&received).map_err(|error| error.to_string())?;
        let registry: Registry =
            serde_json::from_slice(&json).map_err(|error| format!("the registry is damaged: {error}"))?;
        let remote = registry.released(pair).ok_or("Mozilla has released none")?;
        let (source, target) = match (&remote.vocab, &remote.src_vocab, &remote.trg_vocab) {
            (_, Some(source), Some(target)) => (source, target),
            (Some(shared), ..) => (shared, shared),
            _ => return Err("the registry lists no vocabulary".into()),
        };
        let mut last = None;
        for (remote, local) in
            [(&remote.model, &files.model), (source, &files.source_pieces), (target, &files.target_pieces)]
        {
            if last.replace(&remote.path) != Some(&remote.path) {
                self.download(&Hub { base: &registry.base_url, ..HUB }, &remote.path, &received, need)?;
            }
            let unpacked = File::open(&received).and_then(|file| save(GzDecoder::new(file), local));
            unpacked.map_err(|error| format!("{} is corrupt: {error}", remote.path))?;
            remote.uncompressed_hash.as_ref().map_or(Ok(()), |hash| check_hash(local, hash))?;
        }
        Ok(())
    }

    /// Copies in every pack under `folder` that has Mozilla's file names, gzipped or not. Stops at one that fails `test`.
    pub(crate) fn import(&self, folder: &Path, test: impl Fn(Pair, &PackFiles) -> Result<()>) -> Result<Vec<Pair>> {
        let mut paths = Vec::new();
        for entry in walkdir::WalkDir::new(folder).max_depth(6).sort_by_file_name() {
            paths.push(entry.map_err(|error| at(folder)(error.into()))?.into_path());
        }
        let name_part = |path: &Path, index| Some(path.file_name()?.to_str()?.split('.').nth(index)?.to_owned());
        let is_a = |path: &Path, kind: &str, suffix: &str| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with(kind) && name.trim_end_matches(".gz").ends_with(suffix)
        };
        let mut imported = Vec::new();
        for model in paths.iter().filter(|path| is_a(path, "model.", ".bin")) {
            let unusable = |cause| Error::Model(format!("{}: {cause}", model.display()));
            let pair = name_part(model, 1).and_then(|codes| Pair::from_joined(&codes));
            let pair =
                pair.ok_or_else(|| unusable("its name holds no known pair, as in model.enpt.intgemm.alphas.bin"))?;
            let beside = |kind: &str| {
                let candidates =
                    paths.iter().filter(|path| path.parent() == model.parent() && is_a(path, kind, ".spm"));
                // Some packs share the vocabulary, and its name, with the opposite direction.
                let own = [Some(pair), Some(Pair { from: pair.to, to: pair.from })];
                let rank = |path: &Path| {
                    own.iter().position(|own| *own == name_part(path, 1).and_then(|codes| Pair::from_joined(&codes)))
                };
                candidates.min_by_key(|path| rank(path).unwrap_or(own.len()))
            };
            let vocabulary = |kind| {
                beside(kind).or_else(|| beside("vocab.")).ok_or_else(|| unusable("no vocab.*.spm lies beside it"))
            };
            let originals = [model, vocabulary("srcvocab.")?, vocabulary("trgvocab.")?];
            self.with_staging(|staging| self.adopt(pair, originals, staging, &test))?;
            imported.push(pair);
        }
        if imported.is_empty() {
            return Err(Error::Model(format!("{} holds no model.*.bin", folder.display())));
        }
        Ok(imported)
    }

    fn adopt(
        &self,
        pair: Pair,
        originals: [&PathBuf; 3],
        staging: &Path,
        test: impl Fn(Pair, &PackFiles) -> Result<()>,
    ) -> Result<()> {
        let (folder, target) = (staging.join("pack"), self.pack_folder(pair));
        fs::create_dir(&folder).map_err(at(&folder))?;
        let files = PackFiles::within(&folder);
        for (original, copy) in originals.into_iter().zip([&files.model, &files.source_pieces, &files.target_pieces]) {
            let is_packed = original.extension().is_some_and(|extension| extension == "gz");
            let copied = File::open(original)
                .and_then(|file| if is_packed { save(GzDecoder::new(file), copy) } else { save(file, copy) });
            copied.map_err(at(original))?;
        }
        test(pair, &files)?;
        if target.exists() {
            fs::rename(&target, staging.join("replaced")).map_err(at(&target))?;
        }
        move_into_place(&folder, &target)
    }
}
