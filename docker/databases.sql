-- Run once, when the volume is new. Agents can read Usher's password, so that opens Usher's database and no other.
\getenv usher_password USHER_PASSWORD
\getenv temporal_password TEMPORAL_PASSWORD

CREATE ROLE usher LOGIN PASSWORD :'usher_password';
CREATE ROLE temporal LOGIN PASSWORD :'temporal_password';
CREATE DATABASE usher OWNER usher;
CREATE DATABASE temporal OWNER temporal;
CREATE DATABASE temporal_visibility OWNER temporal;
REVOKE CONNECT ON DATABASE postgres, usher, temporal, temporal_visibility FROM PUBLIC;
