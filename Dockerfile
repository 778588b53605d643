FROM python:3.13-slim
COPY . /source
RUN pip install --no-cache-dir /source && rm -r /source \
    && useradd --create-home retrotune && install -d -o retrotune -m 700 /data
USER retrotune
ENV RETROTUNE_DATA=/data RETROTUNE_URL=http://127.0.0.1:8000
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["retrotune"]
CMD ["start", "--host", "0.0.0.0"]
