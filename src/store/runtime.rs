//! Fetches Microsoft's ONNX Runtime: its wheel where pip works, else its GitHub release.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::download::{Hub, check_hash, save};
use super::wheel::{Wheel, unzip};
use super::{Failure, Need, Store};
use crate::error::at;
use crate::{Error, Result};

const VERSION: &str = "1.32.0";
const RELEASES: Hub<'_> = Hub { name: "runtime", base: "https://github.com/microsoft/onnxruntime/releases/download" };
const LISTINGS: Hub<'_> = Hub { name: "runtime", base: "https://api.github.com/repos/microsoft/onnxruntime/releases" };

/// Operating system, processor, the release's name for them, and the wheel's platform, size and SHA-256.
#[rustfmt::skip]
const BUILDS: [(&str, &str, &str, &str, u64, &str); 5] = [
    ("linux", "x86_64", "linux-x64", "manylinux_2_28_x86_64", 28, "5a34fc4dfeb5a7b4a74c95dcba1e773d722abda720b474edf1b0c419dc6d163d"),
    ("linux", "aarch64", "linux-aarch64", "manylinux_2_28_aarch64", 23, "2303372a85299b6757b0e11e1cbf13e410ddf7e10c37f4b37e99d1c90e7daf7c"),
    ("macos", "aarch64", "osx-arm64", "macosx_14_0_arm64", 23, "366b9e53d07812cc5c92822cecf7563b76a8a0f32ba3bb8dd232a206ac3bcb6c"),
    ("windows", "x86_64", "win-x64", "win_amd64", 17, "d7e0c45cc5f456ad7805e6dd256a7662736cda9c2fd17becae194eb3c2f6df72"),
    ("windows", "aarch64", "win-arm64", "win_arm64", 16, "23361cdf98afac352d10aa7d9e0a10ceaeb02d38430fb693c6eff370196db62d"),
];

/// The CUDA build and all of CUDA but the driver, for x86-64 Linux.
#[rustfmt::skip]
const CUDA_WHEELS: [Wheel; 8] = [
    Wheel { requirement: "onnxruntime-gpu==1.32.0", platform: "manylinux_2_28_x86_64", megabytes: 251, sha256: "04d62a0c3df806ece84aa0021b5a5fa7f0ec4a677e96703fb6d7b64c49f12580" },
    Wheel { requirement: "nvidia-cublas==13.11.0.59", platform: "manylinux1_x86_64", megabytes: 401, sha256: "f174229685d908a1c98313d1ac6c9acb7e5072d6c8c3830c237deb8ea3789ad8" },
    Wheel { requirement: "nvidia-cuda-nvrtc==13.5.79", platform: "manylinux2010_x86_64", megabytes: 59, sha256: "6aa9dc4ff34175ec50027965859672e10adeab03aecf8b1cf67ca37b2764b313" },
    Wheel { requirement: "nvidia-cuda-runtime==13.5.76", platform: "manylinux2014_x86_64", megabytes: 3, sha256: "9b23c3a1cfd00e47ab730c5f74c5ae75521feb803bf4e65b7870e8b6bbff5f13" },
    Wheel { requirement: "nvidia-cudnn-cu13==9.29.0.40", platform: "manylinux_2_27_x86_64", megabytes: 498, sha256: "281e8733cf5fa4b43c062d39b4286a053567ac21f786de87a7c1794bd5e92c82" },
    Wheel { requirement: "nvidia-cufft==12.5.0.65", platform: "manylinux2014_x86_64", megabytes: 166, sha256: "f56d38bf5c3bd3cb31328384f4070700fd145cce6e62efc3e39f587855cae4bc" },
    Wheel { requirement: "nvidia-curand==10.4.5.76", platform: "manylinux_2_27_x86_64", megabytes: 77, sha256: "7a1dc0a6779b2a2f16822b420f36b2c6b1e67efb9f498af913cd21a8acfda16b" },
    Wheel { requirement: "nvidia-nvjitlink==13.5.79", platform: "manylinux2010_x86_64", megabytes: 47, sha256: "a5921ccc7a3b110952e60bfac6b4886d296f526d51c07beeef7e51113651dcf0" },
];

#[derive(Deserialize)]
struct Release {
    assets: Vec<Asset>,
}

#[derive(Deserialize)]
struct Asset {
    name: String,
    digest: Option<String>,
}

fn library_name() -> String {
    format!("{DLL_PREFIX}onnxruntime{DLL_SUFFIX}")
}

/// Archives name the library with its version, which the store leaves out.
fn as_library(member: &str) -> Option<String> {
    (member.replace(&format!(".{VERSION}"), "") == library_name()).then(library_name)
}

impl Store {
    pub(super) fn runtime_folder(&self) -> PathBuf {
        self.home.join("runtime").join(VERSION)
    }

    pub(super) fn cuda_folder(&self) -> PathBuf {
        self.home.join("runtime").join(format!("{VERSION}-cuda"))
    }

    /// The path of the ONNX Runtime library for the CPU, fetched if need be.
    pub fn runtime(&self) -> Result<PathBuf> {
        let library = self.runtime_folder().join(library_name());
        self.install(&library, |staging| {
            self.fetch_runtime(staging).map(|()| staging.join(library_name())).map_err(|cause| Error::NotInstalled {
                what: format!("ONNX Runtime {VERSION}"),
                cause,
                remedy: format!(
                    "put the library from https://github.com/microsoft/onnxruntime/releases/tag/v{VERSION} at {}, or \
                     name your own in ORT_DYLIB_PATH",
                    library.display()
                ),
            })
        })?;
        Ok(library)
    }

    fn fetch_runtime(&self, into: &Path) -> Result<(), Failure> {
        self.may_download()?;
        let (_, _, release, platform, megabytes, sha256) = BUILDS
            .into_iter()
            .find(|build| (build.0, build.1) == (OS, ARCH))
            .ok_or_else(|| format!("Microsoft has no build for {OS} on {ARCH}"))?;
        let wheel = Wheel { requirement: "onnxruntime==1.32.0", platform, sha256, megabytes };
        self.unpack_wheel(&wheel, into, as_library)
            .or_else(|first| self.unpack_release(release, into).map_err(|second| format!("{first}; {second}")))
    }

    fn unpack_release(&self, platform: &str, into: &Path) -> Result<(), Failure> {
        let name = format!("onnxruntime-{platform}-{VERSION}.{}", if cfg!(windows) { "zip" } else { "tgz" });
        let (listing, archive) = (into.join("listing"), into.join("archive"));
        self.download(&LISTINGS, &format!("tags/v{VERSION}"), &listing, Need::Required)?;
        let release: Option<Release> = fs::read(listing).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let digest = release
            .and_then(|release| release.assets.into_iter().find(|asset| asset.name == name)?.digest)
            .ok_or_else(|| format!("the release lists no digest for {name}"))?;
        self.download(&RELEASES, &format!("v{VERSION}/{name}"), &archive, Need::Required)?;
        check_hash(&archive, digest.trim_start_matches("sha256:"))?;
        let unpacked = if cfg!(windows) { unzip(&archive, into, as_library) } else { untar(&archive, into) };
        unpacked.map_err(|error| format!("{name}: {error}"))
    }

    /// The CUDA build's library, if [`Store::fetch_cuda`] has run.
    pub fn installed_cuda(&self) -> Option<PathBuf> {
        Some(self.cuda_folder().join(library_name())).filter(|library| library.exists())
    }

    /// The size of the download that [`Store::fetch_cuda`] makes.
    pub fn cuda_megabytes() -> u64 {
        CUDA_WHEELS.iter().map(|wheel| wheel.megabytes).sum()
    }

    /// Fetches ONNX Runtime's CUDA build and NVIDIA's libraries through pip. Nothing else in the library calls this.
    pub fn fetch_cuda(&self) -> Result<()> {
        let failed = |cause| Error::NotInstalled {
            what: "CUDA".into(),
            cause,
            remedy: "name a CUDA build of ONNX Runtime in ORT_DYLIB_PATH".into(),
        };
        if (OS, ARCH) != ("linux", "x86_64") {
            return Err(failed("it is fetched only on x86-64 Linux".into()));
        }
        self.install(&self.cuda_folder(), |staging| {
            let folder = staging.join("cuda");
            fs::create_dir(&folder).map_err(at(&folder))?;
            let is_library = |member: &str| member.starts_with("lib") && member.contains(".so");
            let rename = |member: &str| as_library(member).or_else(|| is_library(member).then(|| member.to_owned()));
            CUDA_WHEELS.iter().try_for_each(|wheel| self.unpack_wheel(wheel, &folder, rename)).map_err(failed)?;
            Ok(folder)
        })
    }
}

fn untar(archive: &Path, into: &Path) -> io::Result<()> {
    for member in tar::Archive::new(flate2::read::GzDecoder::new(File::open(archive)?)).entries()? {
        let member = member?;
        let path = member.path()?.into_owned();
        // The macOS archive has debug symbols under the library's name, in a deeper folder.
        let is_in_lib = path.parent().is_some_and(|folder| folder.ends_with("lib"));
        let name = path.file_name().and_then(|name| as_library(name.to_str()?));
        if let Some(name) = name.filter(|_| is_in_lib && member.header().entry_type().is_file()) {
            return save(member, &into.join(name));
        }
    }
    Err(io::Error::other("it holds no library"))
}
