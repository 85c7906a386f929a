# nginx with proxy_cache and one worker, in front of the port in UPSTREAM. Its files go in FOLDER.
set -e
cat > "$FOLDER/nginx.conf" <<END
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
  access_log off;
  keepalive_requests 100000000;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  open_file_cache max=100;
  proxy_cache_path cache keys_zone=replies:1m use_temp_path=off;
  server {
    listen 127.0.0.1:$PORT;
    location / {
      proxy_pass http://127.0.0.1:$UPSTREAM;
      proxy_cache replies;
      add_header Cache-Status \$upstream_cache_status;
    }
  }
}
END
PATH=$PATH:/usr/sbin exec nginx -p "$FOLDER" -c nginx.conf -e stderr
