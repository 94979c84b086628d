FROM python:3.13-slim
ENV PYTHONUNBUFFERED=1 BRIERBOARD_DATA_DIR=/data
COPY . /src
RUN pip install --no-cache-dir --constraint /src/requirements.lock /src \
    && rm -rf /src \
    && useradd --system brierboard \
    && install -d -o brierboard -m 700 /data
USER brierboard
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["brierboard"]
CMD ["serve", "--host", "0.0.0.0"]
