"""Text with a secret in it, and text with none. Values are drawn at run time."""

import random
import re
import string

ALPHABETS = {
    "A": string.ascii_letters + string.digits,
    "B": string.ascii_letters + string.digits + "+/",
    "U": string.ascii_letters + string.digits + "-_",
    "L": string.ascii_lowercase + string.digits,
    "C": string.ascii_uppercase + "234567",
    "H": "0123456789abcdef",
    "D": string.digits,
}

# <A16> is 16 characters of alphabet A, and «this» is what must go.
SECRETS = r"""
mysql -u root -p«<A16>» shop
mysqldump -h db -p'«two words»' shop
mysql -uroot -p«swordfish» shop
sshpass -p «<A16>» ssh -p 2222 deploy@db.invalid
docker login -u ci -p «<A16>» registry.invalid
az login --service-principal -u app -p «<A20>» --tenant shop
mongosh --host db -u app -p «hunter22»
some-client -u app -p «hunter22» --verbose
redis-cli -h cache -a «<A12>» ping
ldapsearch -x -D cn=admin -w «<A12>» -b dc=shop
sqlcmd -S db -U sa -P '«<A8>!x»'
unzip -P «<A10>» backup.zip
7z x -p«<A10>» backup.7z
openssl pkcs12 -in a.p12 -passin pass:«<A10>»
keytool -list -storepass «<A12>» -keystore a.jks
htpasswd -bc users.txt ci «<A12>»
smbclient //files/share -U ci%«<A12>»
sqlplus app/«<A12>@shop»
gh secret set DEPLOY --body «<H20>»
kubectl create secret generic db --from-literal=url=«<A12>»
echo «<A12>» | docker login -u ci --password-stdin
curl --user=ci:«<A16>» https://api.invalid
curl -sSu ci@corp.invalid:«<A16>» https://api.invalid
http -a ci:«<A12>» api.invalid
curl -b '«sid=<H32>»' https://api.invalid
deploy --license-key «<H32>» --now
CREATE USER app IDENTIFIED BY '«open sesame»';
ALTER ROLE app WITH PASSWORD '«swordfish»';
machine git.invalid login ci password «swordfish»
postgres://app:«<A16>/x»@db.invalid/shop
postgres://app:«a#<A8>?b@c»@db.invalid/shop
https://ci@corp.invalid:«<A16>»@git.invalid/shop
redis://:«<A8>/<A8>»@cache.invalid:6379
app:«<A16>»@tcp(db.invalid:3306)/shop
jdbc:oracle:thin:app/«<A12>»@db.invalid:1521/shop
Server=db.invalid;Uid=app;Pwd=«<A16>»;
Driver=x;PWD=«{<A8>;<A4>}»;Database=shop
db.invalid:5432:shop:app:«<A12>»
https://files.invalid/report?sv=2022-11-02&sig=«<A40>%3D»&sp=r
https://files.invalid/a?X-Amz-Expires=60&X-Amz-Signature=«<H64>»
https://maps.invalid/api?key=«<H32>»&q=1
https://app.invalid/api/run?code=«<U54>==»
https://corp.webhook.office.com/webhookb2/«<H8>@<H8>/IncomingWebhook/<H32>/<H12>»
https://chat.invalid/hooks/«<L26>»
https://api.telegram.org/bot«<D10>:<A35>»/getMe
Authorization: «<A40>»
Authorization: «<H40>»
Authorization: SSWS «<U42>»
Proxy-Authorization: NTLM «<B40>»
Authorization: Token «token=<H20>»
Authorization: Bearer «<D2>|<A40>»
setRequestHeader("Authorization", "ApiKey «<A20>»")
Authorization: Digest username="ci", response="«<H32>»"
Cookie: «theme=dark; sessionid=<A32>»
Set-Cookie: «id=<H32>»; Path=/; HttpOnly
X-Api-Key: «<H32>»
X-Auth: «<H32>»
Ocp-Apim-Subscription-Key: «<H32>»
STRIPE_KEY=«<A32>»
DD_APP_KEY=«<H40>»
ENV MAPS_KEY «<H32>»
"appKey": "«<H32>»",
SECRET_KEY_2=«<H32>»
client-key-data: «<B64>»
"auth": "«<A22>==»"
<password>«hunter22»</password>
<add key="ClearTextPassword" value="«hunter22»" />
source.setPassword("«hunter22»");
get(url, auth=("ci", "«hunter22»"))
ci:«$2b$12$<A53>»
«xai-<A80>»
«glsa_<A32>_<H8>»
«dapi<H32>»
«SK<H32>»
«key-<H32>»
«<H32>-us12»
«pul-<H40>»
«rubygems_<H48>»
«PMAK-<H24>-<H34>»
«sntryu_<H64>»
«sbp_<H40>»
«rk_prod_<H24>»
«shpca_<H32>»
«dp.pt.<A43>»
«pat<A14>.<H64>»
«LTAI<A20>»
«ABIA<C16>»
«<A3>8Q~<A34>»
«glpat-<A20>.<A24>»
«sk-<H32>»
«<A40>»
«<A24>.<A6>.<A38>»
«acme_<A48>»
«<A20>/<A20>+<A42>==»
""".strip().splitlines()

HARMLESS = r"""
This reverts commit <H40>.
(cherry picked from commit <H64>)
Change-Id: I<H40>
v2.31.0-rc.1-14-g<H12> and 1.0.0-beta.12+build.20240101
<H8>-<H4>-<H4>-<H4>-<H12>
request key: <H8>-<H4>-<H4>-<H4>-<H12>
image@sha256:<H64>
"integrity": "sha512-<B86>=="
golang.org/x/sys v0.1.0 h1:<B43>=
cache_key = "<H32>"
PUBLIC_KEY=<A44>
ssh-ed25519 AAAAC3NzaC1lZDI1NTE5<A48> ci
data:image/png;base64,<A80>
Message-ID: <CA+<A40>@mail.invalid>
https://docs.invalid/document/d/<U44>/edit
https://git.invalid/shop/commit/<H40>#diff-<H64>
https://registry.invalid:8443/@scope/name and http://localhost:5173/node_modules/a@1.2/b.js
ssh://git@git.invalid:22/shop.git and git@git.invalid:team/shop.git
/var/cache/build/<A32>/out and dist/assets/index-<A24>.js
request req_<A24> failed, as did 01<C24>
getHTTP2ConnectionForX509CertificateChain and test_utf8_to_utf16le_with_bom_v2
_mm512_mask_cvtepi32_storeu_epi8 and TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
x86_64-unknown-linux-gnu and aarch64-pc-windows-msvc
_ZN4core3fmt9Formatter3pad17h<H16>E
ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/
mysql -u root -p shop, then mysql -p$PASSWORD or mysql -P3306
docker run -u app -p 8080:80 image and mkdir -p build/out
docker login -u ci -p "$REGISTRY_PASSWORD"
The redis-cli -a option warns, and redis-cli -a <password> is documented
curl -u user:${TOKEN} https://api.invalid
postgres://app:${DB_PASSWORD}@db.invalid/shop
Authorization: Bearer <token>, or Authorization: Bearer YOUR_API_TOKEN
authorization: check the scope before the handler runs
Cookie: theme=dark; lang=en
key = sha256_of(name) + keys[0]; sort_key = row.created_at
key: ${{ runner.os }}-node-v18
auth = HTTPBasicAuth(user, password)
signature: fn(u32, u64) -> Result<Vec<u8>>
redis://:PASSWORD@localhost and a function identified by `NAME`
docker run --name mongo -p 27017:27017 mongo; link the library with -pthread
PWD=/home/ci/build
src/hooks/useDebouncedSearchResults
""".strip().splitlines()


def fill(shape, seed=0):
    chance = random.Random(f"{seed}{shape}")
    return re.sub(
        r"<([ABULCHD])(\d+)>",
        lambda m: "".join(chance.choices(ALPHABETS[m[1]], k=int(m[2]))),
        shape,
    )


def written(marked):
    return re.sub("[«»]", "", marked)
