package io.penstock.connector.rest.paging;

import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.net.HttpURLConnection.HTTP_NO_CONTENT;

import io.penstock.connector.rest.client.ApiRequest;
import io.penstock.connector.rest.client.ApiResponse;
import io.penstock.connector.rest.options.Paging;
import io.penstock.connector.rest.options.RestOptions;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Recognizes the replies that APIs give to a request for a page after their last. */
record PastTheEndCheck(
    Endpoint endpoint, Paging paging, PageRequests requests, EndProbe probe, PagingState state) {

  private static final Set<Integer> PAST_THE_END = Set.of(400, 404, 416, 422);

  /** The others may also mean a limit on the offset, or a mistake in the request. */
  private static final Set<Integer> NO_SUCH_PAGE = Set.of(404, 416);

  /** WordPress's code for a page number above the number of pages. */
  private static final Pattern SAYS_PAST_THE_END = Pattern.compile("rest_\\w+_invalid_page_number");

  /** Whether the status ends the pages. Fails if it might, but nothing shows that it does. */
  boolean endsByStatus(ApiRequest request, ApiResponse reply) {
    int status = reply.status();
    // Nothing pointed to the page, so it need not exist.
    boolean isGuessed =
        paging.isNumbered() || (paging.kind() == Paging.Kind.KEYSET && !state.promisesMore);
    boolean isDeclared = endpoint.stream().list(RestOptions.EMPTY_ON).contains(status);
    boolean isRefused = state.pages > 1 && PAST_THE_END.contains(status);
    boolean isCertain =
        (isDeclared && (state.pages == 1 || isGuessed || status == HTTP_NO_CONTENT))
            || (isRefused && (state.followsEndMarker() || isPastStatedEnd(reply)));
    boolean isLikely =
        status == HTTP_NO_CONTENT
            || (isRefused
                && paging.isNumbered()
                && NO_SUCH_PAGE.contains(status)
                && !(state.mayHaveMore() && state.mayBeAtLimit()));
    if (isCertain || isLikely) {
      state.checkComplete(state.nextIndex + 1, request, reply);
      if (!isCertain && state.pages > 1 && state.mayHaveMore()) {
        probe.checkStatusIsEnd(
            request, status, state.promisesMore, state.lastWithRecords, following());
      }
      return true;
    }
    if (isRefused && (isGuessed || status == HTTP_NOT_FOUND)) {
      String remedy =
          isGuessed
              ? "If that is how the API ends, and not a limit on how far it pages, set `empty_on: %s`."
                  .formatted(status)
              : "Check `paging`, or run again if its links expire.";
      throw endpoint.error(
          request, reply, "got HTTP status " + status + " for a later page", remedy);
    }
    return false;
  }

  /** Some APIs send their last or their first page again, however far one asks. */
  boolean endsByRepeating(Page page) {
    if (state.followsEndMarker()) {
      return state.progress.repeatsFirst(state.peek(page));
    }
    if (isPastTotal() || ((paging.isNumbered() || state.isScroll) && state.followsShortPage())) {
      return state.progress.repeats(state.peek(page));
    }
    boolean isKnownEnd = isPastStatedPages() || !state.mayHaveMore();
    return paging.isNumbered()
        && (isKnownEnd
            || (state.progress.hasAdvanced() && !state.promisesMore && !state.mayBeAtLimit()))
        && state.progress.mayRepeat(state.peekStart(page))
        && state.progress.repeats(state.peek(page))
        && (isKnownEnd
            || probe.confirms(
                following().orElseThrow(), next -> state.progress.repeats(state.peek(next))));
  }

  /** The page after the current one, if pages are numbered. */
  private Optional<ApiRequest> following() {
    long step = paging.kind() == Paging.Kind.OFFSET ? state.fullPageSize : 1;
    return Optional.of(state.nextIndex + step)
        .filter(at -> paging.isNumbered())
        .map(requests::numbered);
  }

  /** A request past the total only checks whether the total was too low. */
  private boolean isPastTotal() {
    return paging.isNumbered()
        && state.progress.previous() != null
        && state.totals.configured().filter(total -> state.recordsBefore() >= total).isPresent();
  }

  private boolean isPastStatedEnd(ApiResponse refusal) {
    return isPastTotal()
        || isPastStatedPages()
        || (paging.kind() == Paging.Kind.PAGE && SAYS_PAST_THE_END.matcher(refusal.head()).find());
  }

  private boolean isPastStatedPages() {
    return paging.kind() == Paging.Kind.PAGE
        && state.emptyPageCheck.isPastStatedPages(state.nextIndex + 1);
  }
}
