# Build from the repository's root: docker build -f deploy/Dockerfile -t pam-service .
FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/pam
WORKDIR /src
COPY . .
# pip compiles the bytecode, which a read-only container could not do for itself.
RUN /opt/pam/bin/pip install --no-cache-dir -c requirements.lock .

FROM python:3.11-slim-bookworm
# New volumes take their owner from these folders.
RUN groupadd --gid 10001 pam \
    && useradd --uid 10001 --gid pam --no-create-home --shell /usr/sbin/nologin pam \
    && install -d -o pam -g pam -m 0700 /var/lib/pam /srv/pam
COPY --from=build /opt/pam /opt/pam
ENV PATH=/opt/pam/bin:$PATH \
    PAM_HOST=0.0.0.0 \
    PAM_DATA_DIR=/var/lib/pam \
    PAM_STORAGE_URL=/srv/pam
USER 10001:10001
EXPOSE 8000
CMD ["pam-service", "api"]
