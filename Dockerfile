FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/akylai
ENV PATH=/opt/akylai/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY constraints.txt ./
# PyPI's torch would bring gigabytes of CUDA.
RUN pip install --constraint constraints.txt --no-deps --index-url https://download.pytorch.org/whl/cpu torch
COPY . ./
RUN pip install --constraint constraints.txt '.[train,s3]'

FROM python:3.11-slim-bookworm
RUN useradd --uid 1000 --create-home akylai \
    && install -d -o akylai -g akylai -m 700 /data /backups /secrets
COPY --from=build /opt/akylai /opt/akylai
COPY LICENSE NOTICE /usr/share/doc/akylai/
# Downloaded voices go on the data volume, so that they outlive the container.
ENV PATH=/opt/akylai/bin:$PATH AKYLAI_DATA=/data AKYLAI_HOST=0.0.0.0 HF_HOME=/data/cache/huggingface
USER akylai
WORKDIR /home/akylai
EXPOSE 8000
CMD ["akylai", "serve"]
