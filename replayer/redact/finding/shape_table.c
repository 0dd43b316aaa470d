#include "replayer/redact/finding/shape_table.h"

#include "base/memory.h"

#define ALNUM "[A-Za-z0-9]"
#define HEX "[0-9a-fA-F]"
#define URL64 "[\\w-]"
#define BASE64 "[A-Za-z0-9+/=]"
#define DOTTED "(?:\\.[\\w-]++){0,4}+"
#define IN_URL "[^\\x00-\\x20/\"'`<>\\\\\\x7f-\\xff"

// Lengths have no upper end where a provider could make its tokens longer.
const struct shape shapes[] = {
    // Code hosts, registries and CI
    {"a GitHub token", "ghp_|gho_|ghu_|ghr_", ALNUM "{36,}+"},
    {"a GitHub token", "ghs_", "(?:\\d++_eyJ" URL64 "++" DOTTED "|" ALNUM "{36,}+)"},
    {"a GitHub token", "github_pat_", "\\w{50,}+"},
    {"a GitLab token",
     "glpat-|glcbt-|gldt-|glft-|glrt-|glptt-|gloas-|glimt-|glagent-|glsoat-|glffct-|GR1348941",
     URL64 "{20,}+" DOTTED},
    {"an Atlassian token", "ATATT3|ATCTT3|ATBB", "[\\w=-]{28,}+", SHAPE_RANDOM},
    {"an npm token", "npm_", ALNUM "{36,}+"},
    {"a PyPI token", "pypi-Ag", URL64 "{50,}+"},
    {"a RubyGems key", "rubygems_", HEX "{48,}+"},
    {"a Clojars token", "CLOJARS_", ALNUM "{60,}+"},
    {"a NuGet key", "oy2", "[a-z0-9]{43}\\b", SHAPE_RANDOM},
    {"a Docker token", "dckr_pat_|dckr_oat_", URL64 "{24,}+"},
    {"a JFrog token", "AKCp|cmVmdGtu", ALNUM "{56,}+"},
    {"a CircleCI token", "CCIPAT_|CCIPRJ_", "\\w{40,}+"},
    {"a Buildkite token", "bkua_|bkaa_|bkct_", URL64 "{40,}+"},
    {"a Sonar token", "squ_|sqp_|sqa_", HEX "{40,}+"},
    {"a Sourcegraph token", "sgp_", "\\w{40,}+", SHAPE_RANDOM},
    {"a Harness key", "pat.|sat.", URL64 "{22}\\." ALNUM "{24}\\." ALNUM "{20,}+"},
    {"an Octopus key", "API-", "[A-Z0-9]{26,}+", SHAPE_RANDOM},

    // Clouds and hosts
    {"an AWS key id", "AKIA|ASIA|ABIA|ACCA", "[A-Z0-9]{16}\\b"},
    {"an AWS session token", "IQoJb3JpZ2lu|FwoGZXIvYXdz|FQoGZXIvYXdz", BASE64 "{80,}+"},
    {"an AWS Bedrock key", "ABSK|bedrock-api-key-", BASE64 "{100,}+"},
    {"an Alibaba key id", "LTAI", ALNUM "{16,20}\\b", SHAPE_RANDOM},
    {"an Azure key", "AccountKey=|SharedAccessKey=", "(" BASE64 "{40,}+)", SHAPE_GENERAL},
    {"a Google API key", "AIza", URL64 "{35,}+", SHAPE_RANDOM},
    {"a Google token", "ya29.", URL64 "++" DOTTED, SHAPE_RANDOM},
    {"a Google token", "1//0", URL64 "{40,}+", SHAPE_RANDOM},
    {"a Google client secret", "GOCSPX-", URL64 "{24,}+"},
    {"a Cloudflare token", "cfat_|cfut_|cfk_", ALNUM "{40,}+"},
    {"a Cloudflare key", "v1.0-", HEX "{24}-" HEX "{100,}+"},
    {"a DigitalOcean token", "dop_v1_|doo_v1_|dor_v1_", HEX "{64,}+"},
    {"a Fly.io token", "fo1_|fm1a_|fm1r_|fm2_", "[\\w+/=-]{40,}+", SHAPE_RANDOM},
    {"a Heroku key", "HRKU-", URL64 "{36,}+"},
    {"a Netlify token", "nfp_|nfc_|nfo_|nfu_", ALNUM "{36,}+"},
    {"a Vercel token", "vcp_|vci_|vca_|vcr_|vck_", ALNUM "{24,}+"},
    {"a Scalingo token", "tk-us-", URL64 "{48,}+"},
    {"a Yandex key", "AQVN|YCM|YCO|YCP", URL64 "{35,38}\\b", SHAPE_RANDOM},
    {"an OpenShift token", "sha256~", URL64 "{43,}+"},
    {"a Tailscale key", "tskey-", "[a-z]++-" ALNUM "{8,}+-" ALNUM "{16,}+"},
    {"a Pulumi token", "pul-", HEX "{40,}+"},
    {"a Terraform token", ".atlasv1.", "[\\w=-]{60,}+"},
    {"an Infracost key", "ico-", ALNUM "{32}\\b", SHAPE_RANDOM},

    // Stores of secrets
    {"a Vault token", "hvs.|hvb.|hvr.", URL64 "{24,}+", SHAPE_RANDOM},
    {"a Doppler token", "dp.pt.|dp.st.|dp.sa.|dp.ct.", "(?:[\\w-]{1,35}\\.)?" ALNUM "{40,}+"},
    {"a 1Password token", "ops_eyJ", "[\\w+/=-]{100,}+"},
    {"a 1Password key", "A3-", "[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}\\b"},
    {"an age key", "AGE-SECRET-KEY-1", "[A-Z0-9]{58,}+"},

    // Data and monitoring
    {"a Databricks token", "dapi", HEX "{32,}+(?:-\\d)?"},
    {"a PlanetScale token", "pscale_tkn_|pscale_pw_|pscale_oauth_", "[\\w=.-]{32,}+"},
    {"a Supabase key", "sbp_|sb_secret_", URL64 "{30,}+", SHAPE_RANDOM},
    {"a Grafana token", "glc_", BASE64 "{32,}+"},
    {"a Grafana token", "glsa_", ALNUM "{32}_" HEX "{8,}+"},
    {"a Grafana token", "eyJrIjoi", BASE64 "{60,}+"},
    {"a Sentry token", "sntrys_|sntryu_", "[\\w+/=]{60,}+"},
    {"a New Relic key", "NRAK-|NRJS-|NRII-|NRAA-", URL64 "{19,}+"},
    {"a Dynatrace token", "dt0c01.|dt0s01.", ALNUM "{24}\\." ALNUM "{64,}+"},
    {"a Prefect key", "pnu_|pnb_", ALNUM "{36,}+"},
    {"a Mapbox token", "sk.eyJ", URL64 "{20,}+" DOTTED},

    // Models
    {"an Anthropic key", "sk-ant-", URL64 "{40,}+"},
    {"an OpenAI key", "sk-proj-|sk-svcacct-|sk-admin-", URL64 "{40,}+"},
    {"an API key", "sk-", "(?:or-v1-)?" ALNUM "{32,}+", SHAPE_RANDOM},
    {"a Hugging Face token", "hf_|api_org_", ALNUM "{34,}+"},
    {"a Groq key", "gsk_", ALNUM "{48,}+"},
    {"a Perplexity key", "pplx-", ALNUM "{48,}+"},
    {"a Replicate token", "r8_", ALNUM "{37,}+"},
    {"an xAI key", "xai-", ALNUM "{80,}+"},

    // Payments and shops
    {"a Stripe key", "sk_live_|rk_live_|sk_test_|rk_test_|sk_prod_|whsec_", ALNUM "{20,}+"},
    {"a Square token", "sq0atp-|sq0csp-", URL64 "{22,}+"},
    {"a Braintree token", "access_token$production$", "\\w{16}\\$" HEX "{32,}+"},
    {"a Plaid token", "access-production-|access-sandbox-|access-development-", "[0-9a-f-]{36}"},
    {"a Shopify token", "shpat_|shpca_|shppa_|shpss_", ALNUM "{32,}+"},
    {"a Flutterwave key", "FLWSECK-|FLWSECK_TEST-", ALNUM "{12,}+(?:-X)?"},
    {"an EasyPost key", "EZAK|EZTK", ALNUM "{54}\\b"},
    {"a Shippo token", "shippo_live_|shippo_test_", HEX "{40,}+"},
    {"a Duffel token", "duffel_live_|duffel_test_", "[\\w=-]{43,}+"},

    // Messages and other services
    {"a Slack token", "xoxa-|xoxb-|xoxc-|xoxe-|xoxo-|xoxp-|xoxr-|xoxs-|xapp-",
     "\\d[A-Za-z0-9-]{16,}+"},
    {"a Slack token", "xoxd-", "[\\w%+/=]{40,}+"},
    {"a Slack webhook", "hooks.slack.com/",
     "(?:services|workflows|triggers)/([A-Z0-9]++/[A-Za-z0-9/]{16,}+)"},
    {"a Discord webhook", "discord.com/api/webhooks/|discordapp.com/api/webhooks/",
     "\\d++/(" URL64 "{40,}+)"},
    {"a Teams webhook", "webhook.office.com/webhookb2/", "([\\w@/-]{80,}+)"},
    {"a Telegram token", ":AA", "(?<=\\d{8}:AA)" URL64 "{33}(?!" URL64 ")", SHAPE_RANDOM},
    {"a Facebook token", "EAAC|EAAM|EAAG", ALNUM "{100,}+(?![+/=])", SHAPE_BEARER},
    {"a SendGrid key", "SG.", URL64 "{16,}+\\." URL64 "{30,}+"},
    {"a Mailgun key", "key-", HEX "{32}\\b", SHAPE_BEARER},
    {"a Brevo key", "xkeysib-|xsmtpsib-", HEX "{64}-" ALNUM "{16,}+"},
    {"a Linear key", "lin_api_|lin_oauth_", ALNUM "{32,}+"},
    {"a Notion token", "ntn_", "\\d{11}" ALNUM "{32,}+"},
    {"a Notion token", "secret_", ALNUM "{43}\\b", SHAPE_RANDOM},
    {"a Figma token", "figd_", URL64 "{40,}+"},
    {"a Postman key", "PMAK-", HEX "{24}-" HEX "{34,}+"},
    {"an Airtable token", "pat", ALNUM "{14}\\." HEX "{64}"},
    {"an Adobe secret", "p8e-", URL64 "{32,}+", SHAPE_RANDOM},
    {"a Typeform token", "tfp_", "\\w{50,}+", SHAPE_RANDOM},
    {"a ReadMe key", "rdme_", ALNUM "{70,}+"},
    {"a Frame.io token", "fio-u-", "[\\w=-]{64,}+"},

    // Those of no one provider
    {"a JWT", "eyJ", URL64 "{10,}+\\." URL64 "*+\\." URL64 "{10,}+" DOTTED, SHAPE_GENERAL},
    {"a bearer token", "Bearer |bearer |BEARER ", "([\\w.~+/-]{12,}+=*+)", SHAPE_BEARER},
    {"a login", "Basic |basic |BASIC ", "(" BASE64 "{8,}+)", SHAPE_LOGIN},
    {"a password in a URL", "://",
     IN_URL ":?#]{0,256}+:(?!\\d++[?#,;])(" IN_URL "]{1,512})@(?=[\\w\\[$%{/])", SHAPE_PASSWORD},
    {"a token in a URL", "://", "([\\w%.~-]{16,}+)(?::[\\w-]*+)?@(?=\\w)", SHAPE_BEARER},
    {"a password in a URL", "jdbc:oracle:", "\\w++:\\w++/(" IN_URL "@]{1,256}+)@", SHAPE_PASSWORD},
    {"a password in a URL", "?password=|&password=|;password=|;Password=|;Pwd=|;PWD=",
     "([^\\x00-\\x20&;\"'`<>\\\\(),+]{4,256}+)(?![(),+])", SHAPE_BEARER},
    {"a signed URL", "X-Amz-Signature=|X-Goog-Signature=|&sig=|?sig=", "([\\w%+/=-]{32,}+)",
     SHAPE_BEARER},
    {"a password's hash", "$2a$|$2b$|$2y$", "\\d\\d\\$([./A-Za-z0-9]{53})", SHAPE_GENERAL},
    {"a password's hash", "$1$|$5$|$6$|$y$|$apr1$|$argon2i$|$argon2id$|$scrypt$",
     "(?:[\\w=,./+]{1,64}+\\$){1,3}+([./+A-Za-z0-9]{22,}+)", SHAPE_GENERAL},
    {"a private key", "-----BEGIN ", "[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----", SHAPE_KEY},
    {"a private key", "Private-Lines: ", "\\d++", SHAPE_KEY},
    {"a private key", "LS0tLS1CRUdJTi", BASE64 "{60,}+", SHAPE_ENCODED},

    // These are the object identifiers of PKCS #12's shrouded key bag, and of the key protectors of
    // JKS and JCEKS.
    {"a key store", "\x2a\x86\x48\x86\xf7\x0d\x01\x0c\x0a\x01\x02",
     "\\xa0(?:\\x81.|\\x82..)\\x30(?:\\x81.|\\x82..)", SHAPE_STORED_KEY},
    {"a key store", "\x2b\x06\x01\x04\x01\x2a\x02\x11\x01\x01|\x2b\x06\x01\x04\x01\x2a\x02\x13\x01",
     "", SHAPE_STORED_KEY},
};

const size_t shape_count = COUNT_OF(shapes);
