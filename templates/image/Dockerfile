# The command line as an image. After `mvn -DskipTests package`:
#   docker build --file templates/image/Dockerfile --tag penstock target
FROM eclipse-temurin:17-jdk

ADD penstock-*.tar.gz /opt/
ENV PENSTOCK_CACHE=/var/cache/penstock
# The first command fills the cache, so that no container has to.
RUN ln -s /opt/penstock-*/bin/penstock /usr/local/bin/penstock \
 && penstock --version \
 && useradd --create-home penstock \
 && install --directory --owner penstock /data

USER penstock
WORKDIR /data
ENTRYPOINT ["penstock"]
