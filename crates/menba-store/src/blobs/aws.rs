//! AWS's usual chain of credentials, and the region and endpoint of a profile.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use object_store::CredentialProvider;
use object_store::aws::AwsCredential;
use reqsign_aws_core::{DefaultCredentialProvider, Profile, SharedConfig};
use reqsign_core::{Context, ProvideCredential, StaticEnv};
use tokio::sync::Mutex;

/// Temporary keys are renewed this long before they end.
const MARGIN: Duration = Duration::from_secs(300);
/// Off AWS, nothing answers at the address of the metadata service.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(super) struct Chain {
    context: Context,
    provider: DefaultCredentialProvider,
    known: Mutex<Option<(Arc<AwsCredential>, Option<SystemTime>)>>,
}

impl Chain {
    pub fn new(environment: &BTreeMap<String, String>) -> reqwest::Result<Self> {
        let set = environment.iter().filter(|(_, value)| !value.is_empty());
        let variables = StaticEnv {
            home_dir: environment.get("HOME").map(Into::into),
            envs: set.map(|it| (it.0.clone(), it.1.clone())).collect(),
        };
        let mut provider = DefaultCredentialProvider::builder();
        // A profile that is named and fails must not give way to the machine's own role.
        if variables.envs.contains_key("AWS_PROFILE") {
            provider = provider.no_ecs().no_imds();
        }
        let client = reqwest::Client::builder().connect_timeout(PATIENCE);
        let client = client.timeout(PATIENCE * 15).build()?;
        let context = Context::new()
            .with_env(variables)
            .with_file_read(reqsign_file_read_tokio::TokioFileRead)
            .with_command_execute(reqsign_command_execute_tokio::TokioCommandExecute)
            .with_http_send(reqsign_http_send_reqwest::ReqwestHttpSend::new(client))
            .with_crypto(reqsign_crypto_rustcrypto::RustCryptoProvider::new());
        Ok(Self {
            context,
            provider: provider.build(),
            known: Mutex::default(),
        })
    }

    pub async fn profile(&self) -> Result<Profile, String> {
        let profile = SharedConfig::new().load(&self.context).await;
        profile.map_err(|cause| format!("AWS's configuration is unreadable: {cause}"))
    }

    pub async fn keys(&self) -> Result<Arc<AwsCredential>, String> {
        let mut known = self.known.lock().await;
        if let Some((keys, end)) = &*known
            && end.is_none_or(|end| SystemTime::now() + MARGIN < end)
        {
            return Ok(keys.clone());
        }
        let found = self.provider.provide_credential(&self.context).await;
        let found = found.map_err(|cause| format!("no access key is to be had: {cause}"))?;
        let found = found.ok_or("no access key is set")?;
        if !(found.session_token.iter().chain([&found.access_key_id])).all(|it| fits_header(it)) {
            return Err("a key or token holds a space or a character that is not ASCII".into());
        }
        let keys = Arc::new(AwsCredential {
            key_id: found.access_key_id,
            secret_key: found.secret_access_key,
            token: found.session_token,
        });
        *known = Some((keys.clone(), found.expires_in.map(|it| it.as_system_time())));
        Ok(keys)
    }
}

/// The client panics on what cannot be put in a header.
pub(super) fn fits_header(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_graphic())
}

#[async_trait::async_trait]
impl CredentialProvider for Chain {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let keys = self.keys().await;
        keys.map_err(|cause| object_store::Error::Unauthenticated {
            path: String::new(),
            source: cause.into(),
        })
    }
}
